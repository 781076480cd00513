# Stands in for two bees. One hits a wall, and the other finds the way past it.
next_note() {
  pipe=$(mktemp -u) && mkfifo "$pipe"
  mu inbox --follow > "$pipe" &
  read -r note < "$pipe"
  rm "$pipe"
}

if grep -q 'You are "tests"' "$MU_BRIEF"; then
  echo 'BLOCKED: The tests cannot run: the environment variable DATABASE_URL points at a dead host'
  next_note
  echo "I heard: $note" > "$MU_REPORT"
else
  next_note
  echo 'FOUND: The tests run now, after unsetting DATABASE_URL'
  echo "I heard: $note" > "$MU_REPORT"
fi
