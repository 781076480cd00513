export type Values = Record<string, unknown>;

export const isRecord = (value: unknown): value is Values =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export function valueAt(source: unknown, path: string): unknown {
  return path.split('.').reduce((value, key) => (value as Values | undefined)?.[key], source);
}

export function textAt(source: unknown, path: string | undefined): string | undefined {
  const value = path && valueAt(source, path);
  return typeof value === 'string' && value ? value : undefined;
}

/** One pass, so braces in a value stay text. */
export function fillText(template: string, values: object): string {
  return template.replace(/\{([\w.]+)\}/g, (_, path: string) => String(valueAt(values, path) ?? ''));
}

/** Fills keys and values. A string that is only a placeholder takes the value's own type. */
export function fill<T>(template: T, values: Values): T {
  if (typeof template === 'string') {
    const whole = /^\{([\w.]+)\}$/.exec(template)?.[1];
    return (whole ? valueAt(values, whole) : fillText(template, values)) as T;
  }
  if (Array.isArray(template)) return template.map((item) => fill(item, values)) as T;
  if (!isRecord(template)) return template;
  const entries = Object.entries(template).map(([key, value]) => [fillText(key, values), fill(value, values)]);
  return Object.fromEntries(entries);
}

/** Objects merge, lists join, and anything else is replaced. */
export function merge<T>(base: unknown, more: T): T {
  if (Array.isArray(base) && Array.isArray(more)) return [...base, ...more] as T;
  if (!isRecord(base) || !isRecord(more)) return more;
  const merged = Object.entries(more).map(([key, value]) => [key, merge(base[key], value)]);
  return { ...base, ...Object.fromEntries(merged) };
}
