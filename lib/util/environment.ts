export type Environment = Record<string, string>;

export function currentEnvironment(): Environment {
  return { ...process.env } as Environment;
}

export function withoutVariables(env: Environment, names: readonly string[]): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.includes(name)));
}
