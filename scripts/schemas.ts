import * as z from 'zod/mini';
import { configSchema } from '../lib/config/config-schema.ts';
import { roleSchema } from '../lib/config/roles/role-schema.ts';
import { hiveSchema, tasksSchema } from '../lib/config/task-files.ts';
import { durationPattern } from '../lib/util/duration.ts';

const sources = { config: configSchema, tasks: tasksSchema, hive: hiveSchema, role: roleSchema };

/** The content of each file in config/schemas/. */
export const jsonSchemas: Record<string, object> = Object.fromEntries(
  Object.entries(sources).map(([name, schema]) => {
    const json = z.toJSONSchema(schema, {
      target: 'draft-7',
      // An editor reads a duration of 0 as a number.
      override({ jsonSchema }) {
        if (jsonSchema.pattern === durationPattern.source)
          Object.assign(jsonSchema, { type: ['string', 'integer'], maximum: 0 });
      },
    });
    // A role file may have other agents' keys.
    return [`${name}.json`, { ...json, title: `mu ${name} file`, additionalProperties: name === 'role' }];
  }),
);
