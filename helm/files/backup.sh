# shellcheck shell=sh
sign_token
cd "$BACKUP_DIR" || exit

# A job that was killed leaves its file. None runs for an hour.
find . -maxdepth 1 -name "$BACKUP_NAME-????????T??????Z.backup.unchecked*" -mmin +60 -delete

file=$BACKUP_NAME-$(date -u +%Y%m%dT%H%M%SZ).backup
trap 'rm -f "$file.unchecked"' EXIT
livegrid backup "$file.unchecked"
livegrid restore --check "$file.unchecked"
mv "$file.unchecked" "$file"

# Names sort by time. The pattern is exact, since the volume may hold the files of other grids.
set -- "$BACKUP_NAME"-????????T??????Z.backup
while [ "$#" -gt "$BACKUP_KEEP" ]; do
  rm -- "$1"
  shift
done
ls -l -- "$@"
