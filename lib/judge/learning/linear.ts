/** The value of each feature that a case has, mostly 1. */
export type Features = Map<string, number>;

/** For each feature, its weight for each label, in tenths. */
export type Weights = Record<string, number[]>;

export const weightScale = 10;

export function softmax(scores: number[]): number[] {
  const top = Math.max(...scores);
  const odds = scores.map((score) => Math.exp(score - top));
  const total = odds.reduce((sum, value) => sum + value);
  return odds.map((value) => value / total);
}

/** Multinomial logistic regression: the probability of each label. */
export function predict<Label extends string>(
  labels: readonly Label[],
  weights: Weights,
  features: Features,
): Record<Label, number> {
  const scores = labels.map(() => 0);
  for (const [name, value] of features) {
    if (!Object.hasOwn(weights, name)) continue;
    weights[name]?.forEach((weight, index) => {
      scores[index] = (scores[index] ?? 0) + (value * weight) / weightScale;
    });
  }
  const probabilities = softmax(scores);
  return Object.fromEntries(labels.map((label, index) => [label, probabilities[index]])) as Record<Label, number>;
}

export function likeliest<Label extends string>(among: readonly Label[], probabilities: Record<Label, number>): Label {
  return among.reduce((best, label) => (probabilities[label] > probabilities[best] ? label : best));
}
