# shellcheck shell=sh disable=SC2086,SC2154
# What bin/pawl and bin/pmcmd share. They set $launcher. Standard output and input belong to the command alone.

home=${launcher%/bin/*}
java=${JAVA_HOME:+$JAVA_HOME/bin/}java
# The JVM's own warnings would go to standard output.
every_jvm='-XX:+UseSerialGC -XX:-UsePerfData -Xshare:auto -Xlog:disable -Dfile.encoding=UTF-8'
every_jvm="$every_jvm -Dio.grpc.netty.shaded.io.netty.jfr.enabled=false"
short_lived='-XX:TieredStopAtLevel=1 -Xms128m'
for_arrow=--add-opens=java.base/java.nio=ALL-UNNAMED

fail() {
  echo "pawl: $1" >&2
  exit 2
}

java=$(command -v "$java") || fail 'no java found; install Java 17 or later, or set JAVA_HOME'

# The JVM takes the encoding of arguments and file names from the locale, and schedulers often set none.
case "${LC_ALL:-${LC_CTYPE:-${LANG:-C}}}" in
  C | POSIX) if [ -n "${LC_ALL:-}" ]; then export LC_ALL=C.UTF-8; else export LC_CTYPE=C.UTF-8; fi ;;
esac

# Runs a command while no other launcher runs one under the same lock.
exclusively() {
  (
    if command -v flock >/dev/null; then flock 9; fi
    shift
    "$@" 9>&-
  ) 9>>"$1" </dev/null >&2
}

changed_since_build() {
  [ ! -f "$node_jar" ] || [ -f "$checkout/target/building" ] ||
    [ -n "$(find "$checkout/pom.xml" "$checkout"/service-*/pom.xml "$checkout"/service-[ac]*/src/main \
      "$checkout"/service-node/*/pom.xml "$checkout"/service-node/*/src/main \
      -newer "$node_jar" -print -quit)" ]
}

build() {
  changed_since_build || return 0
  command -v mvn >/dev/null || fail 'Pawl must be built first, which needs Maven; install it'
  echo 'Building Pawl. The first build downloads its libraries.'
  : >"$checkout/target/building"
  if [ -n "$(find "$checkout/pom.xml" "$checkout"/service-*/pom.xml "$checkout"/service-node/*/pom.xml \
    -newer "$node_jar" 2>/dev/null)" ]; then
    # A library's old version would stay on the class path beside its new one.
    rm -rf "$checkout"/service-*/target/lib "$checkout"/service-node/*/target/lib
  fi
  if ! (cd "$checkout" && mvn -B -Dquick -DskipTests -Dmaven.test.skip -pl service-node/app -am package) \
    >"$checkout/target/build.log" 2>&1; then
    tail -n 30 "$checkout/target/build.log"
    fail "the build failed; its whole output is in $checkout/target/build.log"
  fi
  touch "$node_jar"
  rm "$checkout/target/building"
}

if [ -d "$home/lib" ]; then
  client_jar=$home/lib/client/pawl-service-client.jar
  node_jar=$home/lib/node/pawl-app.jar
  client_path="$home/lib/client/*"
  node_path="$home/lib/node/*:$client_path"
  runner_path="$home/lib/runner/*:$node_path"
  archives=${PAWL_CACHE_DIR:-${XDG_CACHE_HOME:-${HOME:-/nonexistent}/.cache}/pawl}
else
  checkout=${home%/*}
  client_jar=$checkout/service-client/target/pawl-service-client.jar
  node_jar=$checkout/service-node/app/target/pawl-app.jar
  own_jars=$client_jar:$checkout/service-api/target/pawl-service-api.jar
  client_path="$own_jars:$checkout/service-client/target/lib/*"
  for module in app cluster connectors model powercenter runtime spi storage; do
    own_jars=$own_jars:$checkout/service-node/$module/target/pawl-$module.jar
  done
  node_path="$own_jars:$checkout/service-node/app/target/lib/*"
  runner_path="$own_jars:$checkout/service-node/runtime/target/lib/*:$checkout/service-node/app/target/lib/*"
  archives=${PAWL_CACHE_DIR:-$checkout/target/archives}
  if changed_since_build; then
    mkdir -p "$checkout/target"
    exclusively "$checkout/target/build.lock" build
  fi
fi

has_node() {
  [ -f "$node_jar" ]
}

# Lists, in the file $1, the classes that a run and its client load.
list_classes() {
  "$java" $every_jvm $short_lived $for_arrow "-XX:DumpLoadedClassList=$1" "-Dpawl.launcher=$launcher" \
    -cp "$runner_path" dev.pawl.app.Rehearsal
}

# Sets $archive to the name of the class-data archive for the class path $1, client, node or runner. It halves a
# JVM's start.
name_archive() {
  installation=$(echo "$home $java" | cksum)
  installation=${installation%% *}
  version=$(stat -L -c '%s %.9Y' "$java" "$client_jar" "$node_jar" 2>/dev/null | cksum)
  version=${version%% *}
  archive=$archives/$installation-$version.$1.jsa
}

# Nobody waits for an archive: it is made in the background, with the processor time that is left over.
order_archives() {
  mkdir -p "$archives" 2>/dev/null && [ -w "$archives" ] && command -v flock >/dev/null || return 0
  (cd / && setsid nice -n 19 "$home/libexec/make-archives" --unless-begun </dev/null >/dev/null 2>&1 &)
}

launch() {
  name_archive "$1"
  [ -f "$archive" ] || order_archives
  class_path=$2
  options=$3
  shift 3
  shared=
  [ ! -s "$archive" ] || shared=-XX:SharedArchiveFile=$archive
  exec "$java" $every_jvm $options ${shared:+"$shared"} ${PAWL_JAVA_OPTS:-} \
    "-Djava.io.tmpdir=${TMPDIR:-/tmp}" "-Dpawl.launcher=$home/bin/pawl" -cp "$class_path" "$@"
}

launch_client() {
  launch client "$client_path" "$short_lived" "$@"
}

# Starts Pawl with the class path named $1, which is $2, and the options $3.
launch_full() {
  has_node || fail "this is the client-only archive; \"pawl $4\" needs the full one"
  name=$1
  class_path=$2
  options="$3 $for_arrow"
  shift 3
  name_archive runner
  launch "$name" "$class_path" "$options" "-Dpawl.runner-class-path=$runner_path" "-Dpawl.runner-archive=$archive" \
    dev.pawl.app.Main "$@"
}

# A node's class path has no driver and no DuckDB: sessions have processes of their own.
launch_local() {
  launch_full node "$node_path" "$short_lived" "$@"
}

launch_with_drivers() {
  launch_full runner "$runner_path" "$short_lived" "$@"
}

# For a command that may read millions of rows, and so gains from the JVM's slower and better compiler.
launch_for_rows() {
  launch_full runner "$runner_path" '-Xms256m -Xmx1g' "$@"
}

launch_server() {
  # A small young generation keeps pauses far below the lease, and an idle node small.
  server='-Xms64m -Xmn32m -Xmx2g -XX:+ExitOnOutOfMemoryError -XX:+DisplayVMOutputToStderr'
  # Gives back the memory that compiling has used. Java before 17.0.9 lacks the option.
  launch_full node "$node_path" "$server -XX:+IgnoreUnrecognizedVMOptions -XX:TrimNativeHeapInterval=2000" "$@"
}
