import { type Recipe, spareKey } from '../agent/recipe.ts';
import { Timer } from '../util/timer.ts';
import type { Snapshot } from '../workspace/snapshot/snapshot.ts';
import type { RunnerLink } from './runner-link.ts';

const maxWarm = 3;
/** How long a runner that was started for a request waits for it. */
const expectedMs = 60_000;

interface Spare {
  link: RunnerLink;
  /** Null for a bare runner, which serves any request. */
  recipe: Recipe | null;
  key: string | null;
  idle: Timer;
  /** Whether it was started for a request that is being planned. */
  expected: boolean;
  ready?: boolean;
}

export interface SpareView {
  backend: string | null;
  isolation: string | null;
  repository: string | null;
  /** Whether it has done all that it can do ahead. */
  ready: boolean;
}

/** Runners that wait for a task. Each is used once. */
export class Spares {
  readonly #spawn: () => RunnerLink;
  #spares: Spare[] = [];
  #headStart: Spare | undefined;

  constructor(spawn: () => RunnerLink) {
    this.#spawn = spawn;
  }

  get count(): number {
    return this.#spares.length;
  }

  view(): SpareView[] {
    return this.#spares.map(({ recipe, ready = false }) => ({
      backend: recipe?.backend.name ?? null,
      isolation: recipe?.isolation ?? null,
      repository: recipe?.repository?.root ?? null,
      ready,
    }));
  }

  take(recipe: Recipe): RunnerLink {
    const spare = this.#best(this.#spares, recipe);
    if (spare) this.#remove(spare);
    return spare?.link ?? this.#spawn();
  }

  /** With no spare, a runner starts while a request is planned. Gives a function that ends it if it was not wanted. */
  anticipate(): () => void {
    const spare = this.count === 0 ? this.#add(null, expectedMs, true) : undefined;
    this.#headStart = spare ?? this.#headStart;
    return () => spare && spare === this.#headStart && this.#end(spare);
  }

  /** Finds or starts runners for agents that are about to be admitted. Gives a function that ends those not taken. */
  expect(recipes: Recipe[]): () => void {
    const free = this.#spares.filter(({ expected }) => !expected);
    const added = recipes.flatMap((recipe) => {
      const spare = this.#best(free, recipe);
      if (spare) {
        free.splice(free.indexOf(spare), 1);
        return [];
      }
      const started = this.#spares.find((each) => each === this.#headStart) ?? this.#add(null, expectedMs, true);
      this.#headStart = undefined;
      const key = spareKey(recipe);
      if (key) Object.assign(started, { key, recipe }).link.tell('expect', recipe);
      return started;
    });
    return () => {
      for (const spare of added) this.#end(spare);
    };
  }

  /** Keeps a runner ready for another request like this one. */
  leave(recipe: Recipe, snapshot: Snapshot | null, idleMs: number): void {
    const key = spareKey(recipe);
    const present = this.#spares.find((spare) => spare.key === key && !spare.expected);
    if (present) return present.idle.set(idleMs, () => this.#end(present));
    if (this.count >= maxWarm) this.reapOldest();
    const spare = this.#add(key ? recipe : null, idleMs, false);
    spare.link.call('warm', { recipe, snapshot }).then(
      () => Object.assign(spare, { ready: true }),
      () => this.#end(spare),
    );
  }

  reapOldest(): void {
    const [oldest] = this.#spares;
    if (oldest) this.#end(oldest);
  }

  #best(spares: Spare[], recipe: Recipe): Spare | undefined {
    const wanted = spareKey(recipe);
    return spares.find(({ key }) => key === wanted) ?? spares.find(({ key }) => key === null);
  }

  #add(recipe: Recipe | null, idleMs: number, expected: boolean): Spare {
    const spare: Spare = { link: this.#spawn(), recipe, key: recipe && spareKey(recipe), idle: new Timer(), expected };
    this.#spares.push(spare);
    spare.idle.set(idleMs, () => this.#end(spare));
    void spare.link.gone.then(() => this.#remove(spare));
    return spare;
  }

  /** A spare that has been taken belongs to its agent. */
  #end(spare: Spare): void {
    if (this.#spares.includes(spare)) void spare.link.release();
    this.#remove(spare);
  }

  #remove(spare: Spare): void {
    spare.idle.clear();
    this.#spares = this.#spares.filter((other) => other !== spare);
  }
}
