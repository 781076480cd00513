/**
 * For a process that lives long: V8's young generation stays small and garbage goes sooner, which keeps memory flat.
 * The flags wait until the code is loaded, since any flag voids Node's code caches and would add 9 ms to the start.
 */
export function keepSmall(): void {
  setTimeout(async () => {
    const { setFlagsFromString } = await import('node:v8');
    for (const flag of ['--semi-space-growth-factor=1', '--optimize-for-size']) setFlagsFromString(flag);
  });
}
