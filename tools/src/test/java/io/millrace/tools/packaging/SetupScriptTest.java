package io.millrace.tools.packaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs a copy of tools/setup.sh with a PATH of its own, on which the installers are stand-ins that note their calls. */
class SetupScriptTest {
    /** A version that no machine has. */
    private static final String WANT_MYSQL = "want_mysql 0.1; install_wanted";

    private static final String CREATE_MYSQL = """
            mkdir -p "$5/bin"
            printf '#!/bin/sh\\necho "mysqld  Ver 0.1.2 for Linux"' >"$5/bin/mysqld"
            chmod +x "$5/bin/mysqld"
            """;

    @TempDir
    Path root;

    private Path bin;

    private record Result(int exit, String out, String err) {}

    @BeforeEach
    void layOutABareMachine() throws IOException {
        bin = Files.createDirectory(root.resolve("bin"));
        Files.copy(
                Path.of("setup.sh"),
                Files.createDirectory(root.resolve("tools")).resolve("setup.sh"));
        Files.createFile(root.resolve("calls"));
        for (String name : List.of("bash", "chmod", "dirname", "env", "find", "ln", "mkdir", "rm", "touch")) {
            Path program = Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
                    .map(folder -> Path.of(folder, name))
                    .filter(Files::isExecutable)
                    .findFirst()
                    .orElseThrow();
            script(name, "exec '" + program + "' \"$@\"");
        }
        standIn("id", "echo 0");
    }

    @Test
    void installsOnlyWhatIsMissingAndSaysSoOnStandardError() throws Exception {
        standIn("apt-get", "echo chatter");
        standIn("zstd", "");

        Result result = run("want_program zstd zstd; want_program mvn maven; install_wanted");

        assertThat(result.exit()).isZero();
        assertThat(result.out()).isEmpty();
        assertThat(result.err()).contains("installing with apt-get: maven\n");
        assertThat(calls()).contains("install -y --no-install-recommends --no-remove maven\n");
    }

    @Test
    void callsNoInstallerWhenNothingIsMissing() throws Exception {
        standIn("apt-get", "");
        standIn("redis-server", "");

        assertThat(run("want_redis; install_wanted")).isEqualTo(new Result(0, "", ""));
        assertThat(calls()).isEmpty();
    }

    @Test
    void getsARedisServerWithoutItsService() throws Exception {
        standIn("apt-get", "[ \"$4\" = update ] || ln -s id \"$PATH/redis-check-rdb\"");

        assertThat(run("want_redis; install_wanted").exit()).isZero();
        assertThat(calls()).endsWith("--no-remove redis-tools\n");
        assertThat(Files.readSymbolicLink(root.resolve("cache/redis/bin/redis-server")))
                .isEqualTo(bin.resolve("redis-check-rdb"));
    }

    @Test
    void choosesAJdkThatTheReleaseOffers() throws Exception {
        standIn("apt-cache", "case $2 in *-21-*) echo 'Candidate: 21.0.1';; *) echo 'Candidate: (none)';; esac");

        assertThat(run("offered_jdk_package").out()).isEqualTo("openjdk-21-jdk-headless\n");
    }

    @Test
    void goesThroughSudoOrNamesTheCommandForRoot() throws Exception {
        standIn("id", "echo 1000");
        standIn("apt-get", "");

        Result refused = run("want_program mvn maven; install_wanted");
        assertThat(refused.exit()).isOne();
        assertThat(refused.err()).contains("no sudo", "apt-get install --no-install-recommends maven");

        standIn("sudo", "exec \"$@\"");
        assertThat(run("want_program mvn maven; install_wanted").exit()).isZero();
        assertThat(calls()).containsPattern("sudo env .* apt-get .* install .* maven");
    }

    @Test
    void namesEverythingThatItCannotInstall() throws Exception {
        Result result = run("want_program mvn maven; " + WANT_MYSQL);

        assertThat(result.exit()).isOne();
        assertThat(result.err()).contains("no apt-get", "maven", "MySQL 0.1", "micromamba, mamba or conda");
    }

    @Test
    void repeatsAnInterruptedInstallAndNoFinishedOne() throws Exception {
        standIn("conda", CREATE_MYSQL + "kill -9 $PPID");
        assertThat(run(WANT_MYSQL).exit()).isNotZero();
        assertThat(root.resolve("cache/mysql-0.1/bin/mysqld")).exists();

        standIn("conda", CREATE_MYSQL);
        assertThat(run(WANT_MYSQL).err()).contains("installing MySQL 0.1");
        assertThat(calls()).contains("--override-channels -c conda-forge mysql-server=0.1 mysql-client=0.1");

        assertThat(run(WANT_MYSQL)).isEqualTo(new Result(0, "", ""));
    }

    @Test
    void installsOpenSearchWhereTheUserWhoRunsItCanReadIt() throws Exception {
        assertThat(run("opensearch_folder").out()).isEqualTo("/var/cache/millrace/opensearch\n");

        standIn("id", "echo 1000");
        standIn("conda", "mkdir -p \"$5/libexec/opensearch/lib\"");
        assertThat(run("want_opensearch; install_wanted").err()).contains("installing OpenSearch");
        assertThat(calls())
                .contains(root.resolve("cache/opensearch") + " --override-channels -c conda-forge opensearch=");
        assertThat(run("want_opensearch; install_wanted")).isEqualTo(new Result(0, "", ""));
    }

    @Test
    void buildsAgainAfterAnEditOrAFailedBuild() throws Exception {
        String build = "if is_stale \"$PWD/a.jar\" tools; then build \"$PWD/a.jar\"; fi";
        Path sources = Files.createDirectories(root.resolve("tools/src/main"));
        Files.createDirectories(root.resolve("docs/reference"));
        for (String name : List.of(
                "pom.xml", "tools/pom.xml", "LICENSE", "THIRD-PARTY-NOTICES.md", "docs/reference/configuration.md")) {
            Files.createFile(root.resolve(name));
        }

        standIn("mvn", "touch a.jar; exit 1");
        assertThat(run(build).exit()).isOne();
        standIn("mvn", "touch a.jar");
        assertThat(run(build).err()).contains("building a.jar");
        assertThat(run(build).err()).isEmpty();

        Files.setLastModifiedTime(sources, FileTime.from(Instant.now().plusSeconds(60)));
        assertThat(run(build).err()).contains("building a.jar");
    }

    @Test
    void givesMavenARepositoryOnlyWhenTheAccountHasNoHome() throws Exception {
        standIn("mvn", "");
        script("getent", "echo 'ada:x:1000:1000::" + root + ":/bin/sh'");
        run("HOME='/a home'; maven package");
        script("getent", "echo 'nobody:x:65534:65534::" + root.resolve("none") + ":/bin/sh'");
        run("HOME='/a home'; maven package");

        assertThat(calls()).isEqualTo("mvn -B package\nmvn -B -Dmaven.repo.local=/a home/.m2/repository package\n");
    }

    private void standIn(String name, String body) throws IOException {
        script(name, "echo \"" + name + " $*\" >>\"$CALLS\"\n" + body);
    }

    private void script(String name, String body) throws IOException {
        Path file = Files.writeString(bin.resolve(name), "#!/bin/sh\n" + body + "\n");
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx------"));
    }

    private String calls() throws IOException {
        return Files.readString(root.resolve("calls"));
    }

    private Result run(String script) throws IOException, InterruptedException {
        Path err = root.resolve("err");
        ProcessBuilder builder = new ProcessBuilder(
                        bin.resolve("bash").toString(), "-euo", "pipefail", "-c", "source tools/setup.sh; " + script)
                .directory(root.toFile())
                .redirectError(err.toFile());
        builder.environment().clear();
        builder.environment().put("PATH", bin.toString());
        builder.environment().put("CALLS", root.resolve("calls").toString());
        builder.environment().put("MILLRACE_TOOLS", root.resolve("cache").toString());
        Process process = builder.start();
        String out = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Result(process.waitFor(), out, Files.readString(err));
    }
}
