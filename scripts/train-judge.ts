// Cross-validates and then writes the weights of `hive.relate`. docs/judge.md gives the command.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { parseCase } from '../lib/judge/cases.ts';
import { readClaim } from '../lib/judge/embedded/claims.ts';
import { judgeRelation } from '../lib/judge/embedded/relate.ts';
import { featuresOf, predict, relations, type Weights } from '../lib/judge/embedded/relation-model.ts';

const casesFolder = 'test/judge/cases';
const rounds = 600;
const decay = 0.005;

const examples = readdirSync(casesFolder)
  .flatMap((name) => readFileSync(`${casesFolder}/${name}`, 'utf8').trim().split('\n').map(parseCase))
  .flatMap((item) => (item.decision === 'hive.relate' ? [item] : []))
  .map(({ input, expect }) => ({
    input,
    label: expect?.relation,
    features: featuresOf(readClaim(input.earlier), readClaim(input.later), input.question),
  }));

/** Gradient descent from zero on the whole set, so the result is the same every time. */
function train(set: typeof examples): Weights {
  let weights: Weights = {};
  for (let round = 0; round < rounds; round++) {
    const errors = set.map(({ features, label }) =>
      predict(weights, features).map((probability, index) => probability - Number(relations[index] === label)),
    );
    const step = (name: string, index: number): number => {
      const slope = set.reduce(
        (sum, { features }, row) => sum + (features[name] ?? 0) * (errors[row]?.[index] ?? 0),
        0,
      );
      return (weights[name]?.[index] ?? 0) * (1 - decay) - slope / set.length;
    };
    const names = Object.keys(set[0]?.features ?? {});
    weights = Object.fromEntries(names.map((name) => [name, relations.map((_, index) => step(name, index))]));
  }
  return weights;
}

let right = 0;
let falseReplaces = 0;
for (const question of new Set(examples.map(({ input }) => input.question))) {
  const weights = train(examples.filter(({ input }) => input.question !== question));
  for (const { input, label } of examples.filter((example) => example.input.question === question)) {
    const { relation } = judgeRelation(input, weights).verdict;
    if (relation === label) right++;
    else if (relation === 'replaces') falseReplaces++;
  }
}
console.log(
  `Leaving out one question at a time: ${right} of ${examples.length} right, ${falseReplaces} false replaces`,
);

const rows = Object.entries(train(examples)).map(
  ([name, row]) => `  "${name}": [${row.map((weight) => Number(weight.toFixed(2))).join(', ')}]`,
);
writeFileSync('config/judge/relation-weights.json', `{\n${rows.join(',\n')}\n}\n`);
