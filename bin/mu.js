#!/usr/bin/env node
require('./load.js').run('cli.cjs');
