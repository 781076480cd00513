#!/bin/sh
set -e
# For `npm install -g GIT_URL`, npm prepares its temporary clone with a global install too. That brings no build
# tools, and puts a link to the clone in the place of the folder that has the package's dependencies.
if [ -n "$_PACOTE_NO_PREPARE_" ] && [ "$npm_config_global" = true ]; then
  npm ci --global=false --prefix . --include=dev --ignore-scripts
  target="$npm_config_global_prefix/lib/node_modules/mu-hive"
  if [ -L "$target" ]; then
    rm "$target" && mkdir "$target" && cp package.json package-lock.json "$target"
    npm ci --global=false --prefix "$target" --include=prod --omit=dev --ignore-scripts
  fi
fi
npm run build
