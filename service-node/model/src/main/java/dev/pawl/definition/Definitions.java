package dev.pawl.definition;

import dev.pawl.spi.Endpoint;
import dev.pawl.spi.Place;
import dev.pawl.spi.registry.Connectors;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Reads and validates the files of a folder. It touches no file itself. */
public final class Definitions {
    public static final String CONNECTIONS_FILE = "connections.yaml";
    public static final int MAX_FILES = 10_000;
    /** Of all a folder's files together. */
    public static final int MAX_BYTES = 64 << 20;

    /** A folder and what is wrong with it. With an error among the faults, the folder must not be run. */
    public record Reading(Folder folder, List<DefinitionFault> faults) {
        public boolean hasErrors() {
            return faults.stream().anyMatch(fault -> !fault.warning());
        }
    }

    private Definitions() {}

    /**
     * Reads without validating, for a folder that passed {@link #check} when it was deployed. Whatever any release has
     * stored must read without an error, so a new rule belongs in a validator.
     */
    public static Reading read(String folderName, Map<String, String> files, Connectors connectors) {
        Faults faults = new Faults();
        return new Reading(read(folderName, files, connectors, faults), faults.sorted());
    }

    /** Reads and validates. Faults come in order of file and line. */
    public static Reading check(String folderName, Map<String, String> files, Connectors connectors) {
        Faults faults = new Faults();
        Folder folder = read(folderName, files, connectors, faults);
        // A fault in reading leaves a stand-in, and what is wrong with a stand-in would only mislead.
        Set<String> misread = faults.sorted().stream()
                .map(fault -> fault.file() + ":" + fault.line())
                .collect(Collectors.toSet());
        Faults more = new Faults();
        folder.connections()
                .values()
                .forEach(connection -> new ConnectionReader(connectors)
                        .faults(connection)
                        .forEach(fault -> more.error(connection.place(), fault)));
        boolean refused = new Reading(folder, faults.sorted()).hasErrors();
        folder.workflows().values().stream()
                .filter(workflow -> !refused || hasSoundPaths(workflow))
                .forEach(workflow -> new Validator(folder, workflow, more).validate());
        new Dependencies().add(folderName, folder).cycles(folderName).forEach(more::add);
        more.sorted().stream()
                .filter(fault -> !misread.contains(fault.file() + ":" + fault.line()))
                .forEach(faults::add);
        return new Reading(folder, faults.sorted());
    }

    /** The errors of one workflow that was only read. It may have been stored before a rule that it breaks was made. */
    public static List<DefinitionFault> errors(Folder folder, WorkflowDefinition workflow) {
        Faults faults = new Faults();
        new Validator(folder, workflow, faults).validate();
        return faults.sorted().stream().filter(fault -> !fault.warning()).toList();
    }

    public static boolean isConnections(String file) {
        return file.equals(CONNECTIONS_FILE) || file.equals("connections.yml");
    }

    private static Folder read(String folderName, Map<String, String> files, Connectors connectors, Faults faults) {
        if (files.size() > MAX_FILES
                || files.values().stream().mapToLong(String::length).sum() > MAX_BYTES) {
            faults.error(new Place(folderName, 0), tooLarge());
            return new Folder(folderName, Map.of(), Map.of(), connectors);
        }
        Map<String, Endpoint> connections = new LinkedHashMap<>();
        Map<String, Map<String, Yaml>> byKind = new HashMap<>();
        Function<String, Map<String, Yaml>> filesOf =
                kind -> byKind.computeIfAbsent(kind, none -> new TreeMap<>(String.CASE_INSENSITIVE_ORDER));
        Budget budget = new Budget();
        for (String file : new TreeSet<>(files.keySet())) {
            YamlParser.parse(file, Objects.requireNonNull(files.get(file)), faults, budget)
                    .ifPresent(root -> {
                        if (isConnections(file)) {
                            new ConnectionReader(connectors)
                                    .read(root)
                                    .forEach(connection -> connections.put(connection.name(), connection));
                        } else {
                            classify(root, filesOf);
                        }
                    });
            if (budget.isExceeded()) {
                return new Folder(folderName, Map.of(), Map.of(), connectors);
            }
        }
        SessionReader sessions = new SessionReader(
                connectors, new SharedMappings(new ReusableFiles("mapping", filesOf.apply("mapping"), budget)));
        ReusableFiles worklets = new ReusableFiles("worklet", filesOf.apply("worklet"), budget);
        Map<String, WorkflowDefinition> workflows = new LinkedHashMap<>();
        filesOf.apply("workflow")
                .forEach((name, root) -> workflows.put(name, WorkflowReader.read(name, root, worklets, sessions)));
        worklets.unused().forEach(root -> new TaskReader(worklets, new Declarations(), sessions).readAlone(root));
        return new Folder(
                folderName,
                Collections.unmodifiableMap(workflows),
                Collections.unmodifiableMap(connections),
                connectors);
    }

    /** Validation finds tasks by path, which a dot in a name, or a name given twice, would lead astray. */
    private static boolean hasSoundPaths(WorkflowDefinition workflow) {
        return workflow.allTasks().stream()
                .allMatch(task ->
                        workflow.task(task.path()).map(TaskDefinition::place).equals(Optional.of(task.place())));
    }

    private static String tooLarge() {
        return "a folder holds at most " + MAX_FILES + " files and " + (MAX_BYTES >> 20) + " MiB of YAML; split it";
    }

    private static void classify(Yaml root, Function<String, Map<String, Yaml>> filesOf) {
        for (Yaml entry : root.isMap() ? root.entries() : List.<Yaml>of()) {
            if (entry.key().matches("workflow|worklet|mapping")) {
                String name = entry.name(entry.text());
                Yaml earlier = filesOf.apply(entry.key()).putIfAbsent(name, root);
                if (earlier != null) {
                    entry.error(entry.key() + " " + name + " is also in "
                            + earlier.place().file() + "; rename one");
                }
                return;
            }
        }
        root.error("a file starts with 'workflow: NAME', 'worklet: NAME' or 'mapping: NAME', and connections go in "
                + CONNECTIONS_FILE + "; move other YAML files out of the folder");
    }
}
