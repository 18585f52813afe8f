package dev.pawl.definition;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Sets;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.networknt.schema.InputFormat;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SpecificationVersion;
import dev.pawl.client.YamlFiles;
import dev.pawl.spi.Key;
import dev.pawl.spi.registry.Connectors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds docs/pawl.schema.json to the reader, which lists the keys or words that it knows when it meets another. */
class SchemaTest {
    private static final Path DOCS = Path.of("../../docs");
    private static final String UNKNOWN = "zzzzzzzzzzzz";

    /** For each map of the schema, files with %s inside each form of that map. */
    private static final Map<String, List<String>> PLACES = Map.ofEntries(
            Map.entry("workflow", List.of("{workflow: w, %s}")),
            Map.entry("reusableWorklet", List.of("{worklet: w, %s}")),
            Map.entry("connectionsFile", List.of("{connections: {}, %s}")),
            Map.entry("connection", List.of("{connections: {c: {%s}}}")),
            Map.entry("parameter", inWorkflow("parameters: {p: {%s}}")),
            Map.entry("variable", inWorkflow("variables: {v: {%s}}")),
            Map.entry("recovery", inWorkflow("recovery: {%s}")),
            Map.entry("schedule", inWorkflow("schedule: {%s}")),
            Map.entry("notification", inWorkflow("notify: {%s}")),
            Map.entry("webhook", inWorkflow("notify: {webhook: {%s}}")),
            Map.entry("task", inTask("%s")),
            Map.entry("mail", inTask("email: {%s}")),
            Map.entry("link", inTask("after: {%s}")),
            Map.entry("timer", inTask("timer: {%s}")),
            Map.entry("wait", forms("wait: {FORM: x, %s}", "file", "workflow")),
            Map.entry("worklet", forms("worklet: {FORM: x, %s}", "use")),
            Map.entry("try", inTask("try: {%s}")),
            Map.entry("forEach", inTask("for-each: {%s}")),
            Map.entry(
                    "loopItems",
                    Stream.of("files", "query", "from")
                            .flatMap(form -> inTask("for-each: {in: {" + form + ": x, %s}}").stream())
                            .toList()),
            Map.entry("call", inTask("call: {%s}")),
            Map.entry("sqlTask", inTask("sql: {%s}")),
            Map.entry("session", inTask("session: {%s}")),
            Map.entry("partitions", inTask("session: {partitions: {%s}}")),
            Map.entry(
                    "callingStep", forms("session: {steps: {s: {each: x, FORM: GET, %s}}}", "ask", "http", "counter")),
            Map.entry("until", inTask("session: {until: {%s}}")),
            Map.entry("sourcePgp", inTask("session: {sources: {s: {file: x, pgp: {%s}}}}")),
            Map.entry("targetPgp", inTask("session: {targets: {file: x, pgp: {%s}}}")),
            Map.entry("recordKind", inTask("session: {sources: {s: {file: x, records: {k: {%s}}}}}")),
            Map.entry("column", inTask("session: {sources: {s: {columns: {c: {%s}}}}}")),
            Map.entry(
                    "source",
                    forms(
                            "session: {sources: {s: {FORM: x, %s}}}",
                            "file", "table", "query", "queue", "topic", "changes")),
            Map.entry("target", forms("session: {targets: {FORM: x, %s}}", "file", "table", "queue", "topic")));

    private static List<String> inWorkflow(String text) {
        return List.of("{workflow: w, " + text + "}");
    }

    private static List<String> inTask(String text) {
        return inWorkflow("tasks: {t: {" + text + "}}");
    }

    private static List<String> forms(String text, String... forms) {
        return Stream.of(forms)
                .flatMap(form -> inTask(text.replace("FORM", form)).stream())
                .toList();
    }

    private static Set<String> offered(String map, String entry, String complaint) {
        return PLACES.get(map).stream()
                .flatMap(place -> Definitions.read(
                        "f",
                        Map.of(map.startsWith("connection") ? "connections.yaml" : "w.yaml", place.formatted(entry)),
                        Connectors.builtIn())
                        .faults()
                        .stream())
                .map(DefinitionFault::message)
                .filter(message -> message.contains(complaint))
                .flatMap(message ->
                        Stream.of(message.replaceFirst(".*; choose from ", "").split(", ")))
                .collect(Collectors.toSet());
    }

    @Test
    void theManualsSchemaIsTheGeneratedOne() throws IOException {
        assertThat(DOCS.resolve("pawl.schema.json"))
                .as("write it with: deploy/bin/pawl schema > docs/pawl.schema.json")
                .hasContent(FolderSchema.of(Connectors.builtIn()));
    }

    @Test
    void theManualNamesEveryKeyOfAConnector() throws IOException {
        StringBuilder manual = new StringBuilder();
        try (Stream<Path> pages = Files.list(DOCS)) {
            for (Path page :
                    pages.filter(each -> each.toString().endsWith(".md")).toList()) {
                manual.append(Files.readString(page));
            }
        }
        Connectors all = Connectors.builtIn();
        assertThat(Stream.of(all.fileKeys(), all.columnKeys(), all.addressKeys(), all.connectionKeys())
                        .flatMap(List::stream)
                        .map(Key::name))
                .isNotEmpty()
                .allMatch(key -> manual.indexOf("`" + key + "`") >= 0 || manual.indexOf(key + ": ") >= 0);
    }

    @Test
    void theSchemaHasTheReadersKeysAndWords() throws IOException {
        JsonObject definitions = JsonParser.parseString(Files.readString(DOCS.resolve("pawl.schema.json")))
                .getAsJsonObject()
                .getAsJsonObject("$defs");
        Map<String, JsonObject> maps = new TreeMap<>();
        definitions
                .asMap()
                .forEach((name, each) -> Optional.ofNullable(
                                each.getAsJsonObject().getAsJsonObject("properties"))
                        .ifPresent(keys -> maps.put(name, keys)));

        // These two are read as part of the session that uses them.
        assertThat(maps.remove("usingStep").keySet()).containsExactly("use");
        assertThat(Sets.symmetricDifference(
                        maps.remove("mappingFile").keySet(), maps.get("session").keySet()))
                .containsExactlyInAnyOrder("mapping", "description");
        assertThat(maps.keySet()).containsExactlyInAnyOrderElementsOf(PLACES.keySet());
        maps.forEach((map, keys) -> {
            Set<String> read = offered(map, UNKNOWN + ": 1", "has no key " + UNKNOWN);
            // Sources and targets read each other's keys too, to say that they have no effect.
            if (map.equals("session")) {
                read.add("use");
            }
            Connectors.builtIn().fileKeys().stream()
                    .map(Key::name)
                    .filter(key -> map.matches("source|target") && !keys.has(key))
                    .forEach(read::remove);
            assertThat(keys.keySet()).as(map).containsExactlyInAnyOrderElementsOf(read);
            keys.asMap().forEach((key, value) -> {
                Set<String> words = offered(map, key + ": " + UNKNOWN, key + " cannot be \"");
                if (!words.isEmpty() && !value.getAsJsonObject().has("anyOf")) {
                    assertThat(value.getAsJsonObject().getAsJsonArray("enum"))
                            .as(map + "." + key)
                            .map(JsonElement::getAsString)
                            .containsExactlyInAnyOrderElementsOf(words);
                }
            });
        });
    }

    @Test
    void everyExampleSatisfiesTheSchemaAndTheValidator() throws IOException {
        Schema schema = SchemaRegistry.withDefaultDialect(SpecificationVersion.DRAFT_2020_12)
                .getSchema(Files.readString(DOCS.resolve("pawl.schema.json")));
        try (Stream<Path> folders = Files.list(DOCS.resolve("examples")).filter(Files::isDirectory)) {
            for (Path folder : folders.toList()) {
                Map<String, String> files = YamlFiles.ofDirectory(folder);
                files.forEach((file, text) -> assertThat(schema.validate(text, InputFormat.YAML))
                        .as(folder + "/" + file)
                        .isEmpty());
                assertThat(Definitions.check("example", files, Connectors.builtIn())
                                .faults())
                        .as(folder.toString())
                        .isEmpty();
            }
        }
        assertThat(schema.validate("{workflow: w, tasks: {t: {comand: a}}}", InputFormat.YAML))
                .isNotEmpty();
    }
}
