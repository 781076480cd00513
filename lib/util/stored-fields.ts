// The plain fields of stored records. Schemas share them, since every command pays for each one that is built.
import * as z from 'zod/mini';

export const text = z.string();
export const number = z.number();
export const flag = z.boolean();
export const texts = z.array(text);
export const numbers = z.array(number);
export const textOrNull = z.nullable(text);
export const numberOrNull = z.nullable(number);
