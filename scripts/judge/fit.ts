import { type Features, softmax, type Weights, weightScale } from '../../lib/judge/learning/linear.ts';

export interface Row {
  features: Features;
  /** The index of the right label. */
  label: number;
}

export interface Regularisation {
  /** The share of a case's features that each step hides, so that no verdict comes to rest on one of them. */
  dropout: number;
  decay: number;
  /** How many features to keep, the most telling first. */
  size: number;
}

interface Parameter {
  weights: number[];
  squaredSlopes: number[];
  cases: number;
}

const epochs = 25;
const rate = 0.2;

/** Seeded, so that training twice gives the same weights. */
function randomNumbers(): () => number {
  let state = 1;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

/** AdaGrad on the log loss, over the features that `keeps` admits. */
function descend(rows: Row[], labels: number, { dropout, decay }: Regularisation, keeps: (name: string) => boolean) {
  const parameters = new Map<string, Parameter>();
  const indexed = rows.map(({ features, label }) => ({
    label,
    inputs: [...features]
      .filter(([name, value]) => value !== 0 && keeps(name))
      .map(([name, value]) => {
        const parameter = parameters.get(name) ?? {
          weights: Array(labels).fill(0),
          squaredSlopes: Array(labels).fill(0.1),
          cases: 0,
        };
        parameters.set(name, parameter);
        parameter.cases++;
        return { parameter, value: value / (1 - dropout) };
      }),
  }));
  const random = randomNumbers();
  for (let step = 0; step < epochs * rows.length; step++) {
    const { label, inputs } = indexed[Math.floor(random() * rows.length)];
    // Ever smaller steps, so that the last few cases do not decide the weights.
    const cooling = 1 - step / (epochs * rows.length);
    const shown = inputs.filter(() => random() >= dropout);
    const scores: number[] = Array(labels).fill(0);
    for (const { parameter, value } of shown) {
      for (let index = 0; index < labels; index++) scores[index] += parameter.weights[index] * value;
    }
    const probabilities = softmax(scores);
    for (const { parameter, value } of shown) {
      const { weights, squaredSlopes, cases } = parameter;
      for (let index = 0; index < labels; index++) {
        const slope = (probabilities[index] - Number(index === label)) * value + (decay * weights[index]) / cases;
        squaredSlopes[index] += slope ** 2;
        weights[index] -= (rate * cooling * slope) / Math.sqrt(squaredSlopes[index]);
      }
    }
  }
  return [...parameters];
}

/** Trains once to learn which features matter, and again on those alone. */
export function fit(rows: Row[], labels: number, regularisation: Regularisation): Weights {
  const worth = ({ weights, cases }: Parameter): number => Math.hypot(...weights) * Math.log(cases);
  const telling = descend(rows, labels, regularisation, () => true)
    .filter(([, { cases }]) => cases > 1)
    .sort(([, a], [, b]) => worth(b) - worth(a))
    .slice(0, regularisation.size);
  const kept = new Set(telling.map(([name]) => name));
  return Object.fromEntries(
    descend(rows, labels, regularisation, (name) => kept.has(name))
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, { weights }]) => [name, weights.map((weight) => Math.round(weight * weightScale))]),
  );
}
