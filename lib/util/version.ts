const numbersOf = (version: string): number[] => /\d+(\.\d+)*/.exec(version)?.[0].split('.').map(Number) ?? [];

/** By the first run of dotted numbers in each. `localeCompare` would take 6 ms to load its tables. */
export function isOlder(version: string, than: string): boolean {
  const own = numbersOf(version);
  const differences = numbersOf(than).map((number, index) => (own[index] ?? 0) - number);
  return (differences.find(Boolean) ?? 0) < 0;
}
