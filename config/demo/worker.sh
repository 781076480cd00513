# Stands in for a coding agent: it fixes one line, and reports.
sed 's/\$1 - \$2/$1 + $2/' add.sh > add.new && mv add.new add.sh
echo "add.sh subtracted its arguments; it now adds them. I saw your note: $(cat NOTES)" > "$MU_REPORT"
