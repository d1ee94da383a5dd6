# shellcheck shell=bash disable=SC2154
# The Spring Boot part of scripts/check-adoption, which sets $repository, $version and $newer_jdk.

boot_3=3.5.7
boot_4=4.2.0

# boot_host VERSION: makes a fresh host on that Spring Boot.
boot_host() {
    boot=$1
    rm -rf "$work/boot"
    cp -R "$root/scripts/adoption/spring" "$work/boot"
    sed "s/BOOT_VERSION/$boot/" "$root/scripts/adoption/spring/pom.xml" >"$work/boot/pom.xml"
}

boot_maven() {
    MAVEN_OPTS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC ${MAVEN_OPTS:-}" \
        maven "$work/boot" -Dmaven.repo.local="$repository" -Dtopiccache.version="$version" "$@"
}

# bare_host_says TEXT MAVEN_ARGUMENT...: runs the host with only the starter and a store.
bare_host_says() {
    boot_maven "${@:2}" compile dependency:build-classpath -Dmdep.outputFile=classpath
    (cd "$work/boot" && "${JAVA_HOME:+$JAVA_HOME/bin/}java" -XX:TieredStopAtLevel=1 -cp "target/classes:$(<classpath)" \
        host.Main --topiccache.url=jdbc:sqlite:topics.db) >"$work/boot.log" 2>&1 || true
    if ! grep -qF "$1" "$work/boot.log"; then
        cat "$work/boot.log" >&2
        fail "the host on Spring Boot $boot did not say '$1'"
    fi
}

# starter_tests MAVEN_ARGUMENT...: runs the starter's own tests against its published jar.
starter_tests() {
    cp -R "$work/starter-tests" "$work/boot/src/test"
    boot_maven -P"tests,boot-${boot%%.*}" "$@" test
    grep 'Tests run:' "$work/maven.log" | tail -1
}

echo "-- The starter on Spring Boot $boot_3 and the default JDK"
boot_host "$boot_3"
bare_host_says '<sqlite-jdbc.version>3.54.1.0<'
bare_host_says 'heard hello' -Dsqlite-jdbc.version=3.54.1.0
starter_tests -Dsqlite-jdbc.version=3.54.1.0

echo "-- The starter on Spring Boot $boot_3 and $newer_jdk"
boot_host "$boot_3"
JAVA_HOME=$newer_jdk starter_tests -Dsqlite-jdbc.version=3.54.1.0

echo "-- The starter on Spring Boot $boot_4 and the default JDK"
boot_host "$boot_4"
if [[ $("${JAVA_HOME:+$JAVA_HOME/bin/}java" -version 2>&1) == *'version "17'* ]]; then
    bare_host_says '<jooq.version>3.19.40<'
fi
bare_host_says 'heard hello' -Djooq.version=3.19.40
# The build runs the starter's tests on this pair.

echo "-- The starter on Spring Boot $boot_4 and $newer_jdk, with the versions that Spring Boot chooses"
boot_host "$boot_4"
JAVA_HOME=$newer_jdk starter_tests
