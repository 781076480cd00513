// Runs a bundle with the code cache that the build made for it. Parsing would be a third of a short command's time.
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const { createRequire } = require('node:module');
const { dirname, join } = require('node:path');
const { Script } = require('node:vm');

const bundleOf = (name) => join(__dirname, '../dist/bundle', name);

/** Another Node has no cache, and parses the bundle. */
const cacheOf = (name) => `${bundleOf(name)}.${process.version}-${process.platform}-${process.arch}.cache`;

function compile(name) {
  const [filename, cache] = [bundleOf(name), cacheOf(name)];
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  return new Script(`(function(require,__dirname){${readFileSync(filename, 'latin1')}\n})`, { filename, cachedData });
}

const start = (script, name) => script.runInThisContext()(createRequire(bundleOf(name)), dirname(bundleOf(name)));

exports.writeCache = (name, script = compile(name)) => writeFileSync(cacheOf(name), script.createCachedData());
exports.run = (name) => start(compile(name), name);

/** V8 compiles a function at its first call, so a cache that is written after a run holds those that it called. */
exports.runAndWriteCache = (name) => {
  const script = compile(name);
  process.on('exit', () => exports.writeCache(name, script));
  start(script, name);
};

// As a program, it starts one of the long-lived processes.
if (require.main === module) exports.run(process.argv.splice(2, 1)[0]);
