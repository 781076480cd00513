import fc from 'fast-check';
import { expect, test } from 'vitest';
import { joinRecords } from '../../lib/workspace/paths.ts';
import { differences } from '../../lib/workspace/snapshot/listings.ts';

const paths = fc.uniqueArray(fc.stringMatching(/^[ab/.é]{1,3}$/));

test('the differences of two listings are those of their sets, in whatever order the second is', () => {
  const property = fc.property(paths, paths, fc.nat(), fc.boolean(), (known, listed, cut, asGit) => {
    const at = cut % (listed.length + 1);
    const printed = asGit ? [...listed.slice(0, at).sort(), ...listed.slice(at).sort()] : listed;
    const { gone, unknown } = differences(joinRecords(known.sort()), joinRecords(printed));
    expect([...gone]).toEqual(known.filter((path) => !listed.includes(path)));
    expect(unknown.sort()).toEqual(listed.filter((path) => !known.includes(path)).sort());
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
