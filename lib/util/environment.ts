export type Environment = Record<string, string>;

/** The umask travels with the variables, since it is as much the caller's as they are. */
export function currentEnvironment(): Environment {
  return { ...process.env, MU_UMASK: process.umask().toString(8) } as Environment;
}

export function takeUmask({ MU_UMASK }: Environment): void {
  if (MU_UMASK) process.umask(MU_UMASK);
}

export function withoutVariables(env: Environment, names: readonly string[]): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.includes(name)));
}
