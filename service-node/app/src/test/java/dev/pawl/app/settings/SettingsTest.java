package dev.pawl.app.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.api.Refusal;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
    @TempDir
    Path directory;

    private Settings read(String yaml) throws IOException {
        return Settings.NONE.withFile(Files.writeString(directory.resolve("node.yaml"), yaml));
    }

    @Test
    void environmentOverridesTheFileAndOptionsOverrideBoth() throws IOException {
        Settings settings = read("max-tasks: 2\nlease: 7s\nresources: [sap, big]\nstorage-dir: data\nnode-name: 007\n")
                .withEnvironment(Map.of(
                        "PAWL_MAX_TASKS",
                        "3",
                        "PAWL_LEASE",
                        "8s",
                        "PAWL_PROFILE",
                        "x",
                        "PAWL_DB_PASSWORD",
                        "y",
                        "PAWL_NODE",
                        "n",
                        "PAWL_RUN_ID",
                        "1",
                        "PAWL_CACHE_DIR",
                        "c",
                        "PAWL_CONFIG",
                        "f"))
                .withOptions(Map.of("lease", "1m"));

        assertThat(settings.get(Setting.MAX_TASKS)).isEqualTo(3);
        assertThat(settings.get(Setting.LEASE)).isEqualTo(Duration.ofMinutes(1));
        assertThat(settings.get(Setting.RESOURCES)).containsExactly("sap", "big");
        assertThat(settings.get(Setting.STORAGE_DIR)).isEqualTo(directory.resolve("data"));
        assertThat(settings.get(Setting.NODE_NAME)).isEqualTo("007");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            max-task: 4            | no setting max-task; did you mean max-tasks?
            max_tasks: 4           | did you mean max-tasks?
            max-tasks: many        | max-tasks is "many", and must be a whole number
            lease: 5               | with its unit
            lease: 10ms            | from 1s to 10m
            placement: random      | must be one of
            bind: host:7450        | with no port
            zookeeper: zk1         | HOST:PORT
            runner-heap: 512       | in MiB or GiB
            max-tasks = 4          | key: value
            lease: [5s             | node.yaml:1: not valid YAML
            """)
    void wrongSettingIsNamedWithItsFile(String line, String message) {
        assertThatThrownBy(() -> read(line)).isInstanceOf(Refusal.class).hasMessageContainingAll("node.yaml", message);
    }

    @Test
    void settingGivenTwiceOrMisspeltInTheEnvironmentIsRefused() {
        assertThatThrownBy(() -> read("lease: 5s\nlease: 6s\n")).hasMessageContaining("node.yaml:2");
        assertThatThrownBy(() -> Settings.NONE.withEnvironment(Map.of("PAWL_MAX_TASK", "1")))
                .hasMessageContaining("max-tasks");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void fileSavedOnWindowsGivesTheSameSettings(String charset) throws IOException {
        Path file = Files.write(
                directory.resolve("node.yaml"),
                "\uFEFF# note\r\nplacement: Round-Robin \r\n\r\nsmtp-host:\r\n".getBytes(charset));
        assertThat(Settings.NONE.withFile(file).get(Setting.PLACEMENT))
                .isEqualTo(read("placement: round-robin").get(Setting.PLACEMENT));
    }

    @Test
    void manualListsEverySettingWithItsDefault() throws IOException {
        String manual = Files.readString(Path.of("../../docs/install.md"));
        List<String> documented = manual.substring(manual.indexOf("## Settings"))
                .lines()
                .filter(line -> line.startsWith("| `"))
                .map(line -> line.replace("`", "").split("\\|"))
                .map(cells -> cells[1].strip() + "=" + cells[2].strip())
                .toList();

        assertThat(documented)
                .containsExactlyElementsOf(Setting.ALL.values().stream()
                        .map(setting -> setting.key() + "=" + Objects.toString(setting.fallback(), ""))
                        .toList());
    }

    @Test
    void writtenSettingsCanMoveWithTheirDirectory() throws IOException {
        Settings settings = Settings.NONE
                .with(Setting.TLS_KEY, "/old/node.key")
                .with(Setting.STORAGE_DIR, "/mnt/a: b")
                .with(Setting.MAX_TASKS, 3);
        Settings moved = read(new String(settings.toYaml(Path.of("/old")), StandardCharsets.UTF_8));

        assertThat(moved.get(Setting.TLS_KEY)).isEqualTo(directory.resolve("node.key"));
        assertThat(moved.get(Setting.STORAGE_DIR)).isEqualTo(Path.of("/mnt/a: b"));
    }
}
