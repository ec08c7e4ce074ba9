#!/bin/sh
# The end of "make deb": builds the packages of init/debian in FOLDER, which counts from the top of the tree.
#
#   init/build-deb.sh FOLDER VERSION JOBS
#
# DEBFULLNAME and DEBEMAIL name the maintainer. The default address is under .invalid, which never resolves.
set -eu

usage='usage: init/build-deb.sh FOLDER VERSION JOBS'
folder=${1:?$usage} version=${2:?$usage} jobs=${3:?$usage}
maintainer="${DEBFULLNAME:-Local build} <${DEBEMAIL:-nobody@cms.invalid}>"
cd "$(dirname "$0")/.."
export CMS_SOURCE="$PWD" CMS_OBJECTS="$folder/objects"
changed=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
dpkg --validate-version "$version"

umask 022
rm -rf "$folder/source" "$folder"/*.deb "$folder"/*.buildinfo "$folder"/*.changes
mkdir -p "$folder/source"
cp -R init/debian "$folder/source"
cd "$folder/source"
chmod -R go+rX debian
awk -v maintainer="$maintainer" '{ print } /^Source:/ { print "Maintainer: " maintainer }' \
    "$CMS_SOURCE/init/debian/control" >debian/control
cat >debian/changelog <<END
cms ($version) unstable; urgency=medium

  * Built from the source tree, whose git log lists the changes.

 -- $maintainer  $(date -uR -d "@$changed")
END

# install-deps.sh has seen to the build's dependencies.
dpkg-buildpackage --build=binary --no-sign --no-check-builddeps --jobs="$jobs"
cd "$CMS_SOURCE"
printf '\nThe packages:\n'
printf '  %s\n' "$folder"/*.deb
