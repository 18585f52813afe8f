package dev.pawl.app.settings;

import dev.pawl.api.Refusal;
import dev.pawl.expression.Spelling;
import dev.pawl.v1.Reason;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.Tag;
import org.snakeyaml.engine.v2.schema.FailsafeSchema;

/** The values given for a node's settings. Each is checked as it is added, and a later one replaces an earlier. */
public final class Settings {
    public static final Settings NONE = new Settings(Map.of(), null);

    private static final Path HERE = Path.of("").toAbsolutePath();

    private final Map<String, String> values;

    private final @Nullable Path file;

    private Settings(Map<String, String> values, @Nullable Path file) {
        this.values = values;
        this.file = file;
    }

    /** The one that they were read from. */
    Optional<Path> file() {
        return Optional.ofNullable(file);
    }

    /** Adds those of a YAML file. Relative paths start at its directory. */
    public Settings withFile(Path file) {
        Map<String, String> given = new LinkedHashMap<>();
        read(file).forEach((key, value) -> given.put(String.valueOf(key), text(value)));
        return new Settings(values, file.toAbsolutePath())
                .with(given, file.toString(), file.toAbsolutePath().resolveSibling(""));
    }

    /** Adds each {@code PAWL_} variable that names a setting, and refuses one that is a slip away from doing so. */
    public Settings withEnvironment(Map<String, String> environment) {
        Map<String, String> given = new TreeMap<>();
        environment.forEach((variable, value) -> Setting.keyOf(variable)
                .filter(key -> Setting.ALL.containsKey(key) || isNearMiss(key))
                .ifPresent(key -> given.put(key, value)));
        return with(given, "the environment's PAWL_ variables", HERE);
    }

    /** Adds those of {@code --set}. */
    public Settings withOptions(Map<String, String> options) {
        return with(options, "--set", HERE);
    }

    public Settings with(Setting<?> setting, Object value) {
        return with(Map.of(setting.key(), value.toString()), "the command", HERE);
    }

    public Settings without(List<Setting<?>> settings) {
        Map<String, String> rest = new LinkedHashMap<>(values);
        settings.forEach(setting -> rest.remove(setting.key()));
        return new Settings(rest, file);
    }

    public <T> Optional<T> find(Setting<T> setting) {
        return Optional.ofNullable(values.getOrDefault(setting.key(), setting.fallback()))
                .flatMap(setting.form().reader());
    }

    public <T> T get(Setting<T> setting) {
        return find(setting)
                .orElseThrow(() -> new Refusal(
                        Reason.BAD_REQUEST,
                        "the setting %s is missing; add it to the file of --config, or set %s"
                                .formatted(setting.key(), setting.variable())));
    }

    /** The content of the file that a setting names, less the line end. */
    public String secret(Setting<Path> setting) {
        try {
            return Files.readString(get(setting)).strip();
        } catch (IOException e) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    setting.key() + ": " + Refusal.unreadable(get(setting), e).getMessage());
        }
    }

    /** As a file that {@link #withFile} reads. Paths inside {@code directory} become relative, so that it can move. */
    public byte[] toYaml(Path directory) {
        Map<String, String> written = new LinkedHashMap<>();
        Setting.ALL.forEach((key, setting) -> Optional.ofNullable(values.get(key))
                .ifPresent(value -> {
                    boolean inside = setting.isPath()
                            && Path.of(value).getParent() != null
                            && Path.of(value).startsWith(directory);
                    written.put(
                            key, inside ? directory.relativize(Path.of(value)).toString() : value);
                }));
        DumpSettings style = DumpSettings.builder()
                .setDefaultFlowStyle(FlowStyle.BLOCK)
                .setSchema(new FailsafeSchema())
                .setSplitLines(false)
                .build();
        return new Dump(style).dumpToString(written).getBytes(StandardCharsets.UTF_8);
    }

    private Settings with(Map<String, String> given, String origin, Path base) {
        Map<String, String> merged = new LinkedHashMap<>(values);
        List<String> faults = new ArrayList<>();
        given.forEach((key, text) -> {
            Setting<?> setting = Setting.ALL.get(key);
            String value = text.strip();
            if (setting == null) {
                String hint = Spelling.hint(key, Setting.ALL.keySet());
                faults.add("there is no setting " + key + (hint.isEmpty() ? "; docs/install.md lists them" : hint));
            } else if (value.isEmpty()) {
                merged.remove(key);
            } else if (setting.form().reader().apply(value).isEmpty()) {
                faults.add("%s is \"%s\", and must be %s"
                        .formatted(key, value, setting.form().expected()));
            } else {
                merged.put(
                        key, setting.isPath() ? base.resolve(value).normalize().toString() : value);
            }
        });
        if (!faults.isEmpty()) {
            throw new Refusal(
                    Reason.BAD_REQUEST,
                    faults.stream().map(fault -> origin + ": " + fault).collect(Collectors.joining("\n")));
        }
        return new Settings(merged, file);
    }

    /**
     * Others' variables start with PAWL_ too, as PAWL_PROFILE and PAWL_DB_PASSWORD do; short names lie close by
     * chance.
     */
    private static boolean isNearMiss(String key) {
        return key.length() > 7 && Spelling.hint(key, Setting.ALL.keySet()).contains("did you mean");
    }

    private static Map<?, ?> read(Path file) {
        // Every scalar stays text, so that a name such as 007 or no is kept as it is written.
        Load load = new Load(LoadSettings.builder()
                .setSchema(new FailsafeSchema())
                .setTagConstructors(Map.of(Tag.NULL, empty -> ""))
                .build());
        try (InputStream input = Files.newInputStream(file)) {
            Object root = load.loadFromInputStream(input);
            if (root == null) {
                return Map.of();
            } else if (root instanceof Map<?, ?> map) {
                return map;
            }
            throw new Refusal(Reason.BAD_REQUEST, file + ": write each setting on a line of its own, as key: value");
        } catch (IOException e) {
            throw Refusal.unreadable(file, e);
        } catch (MarkedYamlEngineException e) {
            String line =
                    e.getProblemMark().map(mark -> ":" + (mark.getLine() + 1)).orElse("");
            throw new Refusal(Reason.BAD_REQUEST, file + line + ": not valid YAML: " + e.getProblem());
        } catch (YamlEngineException e) {
            throw new Refusal(Reason.BAD_REQUEST, file + " is not a YAML file in UTF-8");
        }
    }

    private static String text(Object value) {
        if (value instanceof Map<?, ?> map) {
            return map.entrySet().stream()
                    .map(each -> each.getKey() + "=" + text(each.getValue()))
                    .collect(Collectors.joining(","));
        }
        if (value instanceof List<?> list) {
            return list.stream().map(String::valueOf).collect(Collectors.joining(","));
        }
        return value.toString();
    }
}
