import { resolve } from 'node:path';

/** This file and every bundle in dist/ sit two folders below the root. */
export const packageRoot: string = resolve(import.meta.dirname, '../..');
