package dev.pawl.powercenter;

import dev.pawl.definition.Definitions;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.ExportReader;
import dev.pawl.powercenter.export.GeneratedWorkflows;
import dev.pawl.powercenter.export.KnownSettings;
import dev.pawl.powercenter.export.MappingGraph;
import dev.pawl.powercenter.export.Repository;
import dev.pawl.powercenter.export.TaskInstance;
import dev.pawl.powercenter.mapping.Connections;
import dev.pawl.powercenter.mapping.WorkflowContext;
import dev.pawl.powercenter.mapping.WorkflowVariables;
import dev.pawl.powercenter.mapping.YamlTree;
import dev.pawl.powercenter.report.Report;
import dev.pawl.powercenter.sql.UniqueNames;
import dev.pawl.powercenter.workflow.MappingFiles;
import dev.pawl.powercenter.workflow.SqlBinding;
import dev.pawl.powercenter.workflow.WorkflowWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Turns exports into folders. It writes no file itself. */
public final class Importer {

    /** The report, and the text of each file by its path from the output directory. */
    public record Result(Report report, Map<String, String> files) {}

    private record Planned(TaskInstance top, boolean generated) {
        String folder() {
            return top.definition().origin().folder();
        }

        List<TaskInstance> sessions() {
            return top.all().filter(item -> item.type().equals("Session")).toList();
        }
    }

    private final SqlBinding binder;
    private final WorkflowContext.Options options;
    private final KnownSettings known = new KnownSettings();
    private final Repository repository = new Repository();
    private final List<String> unreadable = new ArrayList<>();
    private final List<Planned> planned = new ArrayList<>();
    private final Set<Element> used = new HashSet<>();
    private final Map<WorkflowContext.Counter, List<String>> counterUsers = new HashMap<>();
    private final Map<String, String> files = new LinkedHashMap<>();
    private final List<Report.Workflow> workflows = new ArrayList<>();
    private final Map<Element, Set<String>> mappingReasons = new HashMap<>();
    private final Map<Element, Set<String>> mappingUsers = new HashMap<>();

    private Importer(SqlBinding binder, WorkflowContext.Options options) {
        this.binder = binder;
        this.options = options;
    }

    /**
     * @param exports files, and directories in which every export is taken
     * @param filesDirectory replaces the directory of every flat file
     * @param keepsRecovery the export's settings for failover and recovery stay
     */
    public static Result convert(
            List<Path> exports, Optional<Path> filesDirectory, boolean keepsRecovery, SqlBinding binder) {
        Importer importer = new Importer(
                binder,
                new WorkflowContext.Options(
                        filesDirectory.map(
                                path -> path.toAbsolutePath().normalize().toString()),
                        keepsRecovery));
        importer.read(exports);
        for (String tag : List.of("WORKFLOW", "WORKLET", "SESSION", "MAPPING")) {
            importer.plan(tag);
        }
        UniqueNames directories = new UniqueNames();
        importer.repository
                .folders()
                .forEach(folder -> importer.write(folder, directories.take(UniqueNames.plain(folder))));
        return new Result(new Report(importer.mappings(), importer.workflows, importer.unreadable), importer.files);
    }

    private void read(List<Path> exports) {
        ExportReader reader = new ExportReader();
        for (Path given : exports) {
            try (Stream<Path> found = Files.walk(given)) {
                for (Path file :
                        found.filter(each -> !Files.isDirectory(each)).sorted().toList()) {
                    try {
                        if (file.equals(given) || ExportReader.looksLikeExport(file)) {
                            repository.add(file, reader.read(file));
                        }
                    } catch (FileSystemException e) {
                        unreadable.add(file + " cannot be read");
                    } catch (IOException e) {
                        unreadable.add(String.valueOf(e.getMessage()));
                    }
                }
            } catch (IOException | UncheckedIOException e) {
                unreadable.add(given + (Files.exists(given) ? " cannot be read" : " does not exist"));
            }
        }
    }

    /** Plans each workflow, or a workflow for each other object that nothing planned so far runs. */
    private void plan(String tag) {
        List<Repository.Found> objects = repository.folders().stream()
                .flatMap(folder -> repository.distinct(folder, tag).stream())
                .toList();
        Set<String> nested = objects.stream()
                .flatMap(each -> each.element().all("TASKINSTANCE").stream())
                .map(each -> each.get("TASKNAME"))
                .collect(Collectors.toSet());
        for (Repository.Found object : objects.stream()
                .sorted(Comparator.comparing(each -> nested.contains(each.name())))
                .toList()) {
            if (!used.contains(object.element())) {
                Planned workflow = new Planned(
                        TaskInstance.of(tag.equals("WORKFLOW") ? object : GeneratedWorkflows.workflow(object)),
                        !tag.equals("WORKFLOW"));
                planned.add(workflow);
                workflow.top().all().forEach(item -> used.add(repository.original(item.element())));
                for (TaskInstance session : workflow.sessions()) {
                    session.mapping().ifPresent(mapping -> used.add(repository.original(mapping.element())));
                    MappingGraph graph = session.graph();
                    if (graph != null) {
                        graph.nodes().stream()
                                .filter(node -> node.type().matches("Sequence|Normalizer|XML Source Qualifier"))
                                .forEach(node -> counterUsers
                                        .computeIfAbsent(
                                                WorkflowContext.Counter.of(graph, node), counter -> new ArrayList<>())
                                        .add(workflow.folder()));
                    }
                }
            }
        }
    }

    private void write(String folder, String directory) {
        Connections connections = new Connections();
        UniqueNames names = new UniqueNames("connections");
        List<Planned> own =
                planned.stream().filter(each -> each.folder().equals(folder)).toList();
        List<String> taken = own.stream()
                .map(each -> names.take(UniqueNames.plain(each.top().name())))
                .toList();
        Map<String, String> workletNames = new HashMap<>();
        Map<String, Map<String, Object>> worklets = new LinkedHashMap<>();
        MappingFiles mappings = new MappingFiles(names);
        for (int i = 0; i < own.size(); i++) {
            Planned workflow = own.get(i);
            String name = taken.get(i);
            WorkflowContext context = new WorkflowContext(
                    workflow.top(),
                    workflow.sessions(),
                    new WorkflowVariables(),
                    connections,
                    counterUsers,
                    options,
                    known,
                    new LinkedHashSet<>(),
                    new LinkedHashMap<>());
            if (!name.equals(workflow.top().name())) {
                context.notes()
                        .add("it is " + workflow.top().name() + " of "
                                + workflow.top().definition().origin().file().getFileName()
                                + ", whose name is taken or not allowed");
            }
            WorkflowWriter file = new WorkflowWriter(name, context);
            file.check(binder);
            file.shareMappings(mappings);
            file.shareWorklets(
                    worklets,
                    worklet -> workletNames.computeIfAbsent(worklet, wanted -> names.take(UniqueNames.plain(wanted))));
            String path = directory + "/" + name + ".yaml";
            files.put(path, file.text());
            workflows.add(new Report.Workflow(
                    folder,
                    name,
                    file.reasons().isEmpty(),
                    file.reasons(),
                    file.isGraphConverted(),
                    List.copyOf(context.notes()),
                    workflow.generated(),
                    path));
            for (TaskInstance session : context.sessions()) {
                session.mapping()
                        .map(mapping -> repository.original(mapping.element()))
                        .ifPresent(mapping -> {
                            mappingReasons
                                    .computeIfAbsent(mapping, each -> new LinkedHashSet<>())
                                    .addAll(file.reasons(session));
                            mappingUsers
                                    .computeIfAbsent(mapping, each -> new LinkedHashSet<>())
                                    .add(name);
                        });
            }
        }
        mappings.files().forEach((name, tree) -> files.put(directory + "/" + name + ".yaml", YamlTree.text(tree)));
        worklets.forEach((name, tree) -> files.put(directory + "/" + name + ".yaml", YamlTree.text(tree)));
        if (!connections.isEmpty()) {
            files.put(directory + "/" + Definitions.CONNECTIONS_FILE, connections.text());
        }
    }

    private List<Report.Mapping> mappings() {
        return repository.folders().stream()
                .flatMap(folder -> repository.distinct(folder, "MAPPING").stream()
                        .map(mapping -> {
                            Set<String> reasons = mappingReasons.getOrDefault(
                                    mapping.element(), Set.of("another mapping of its name is in the same file"));
                            return new Report.Mapping(
                                    folder,
                                    mapping.name(),
                                    reasons.isEmpty(),
                                    List.copyOf(reasons),
                                    List.copyOf(mappingUsers.getOrDefault(mapping.element(), Set.of())));
                        }))
                .toList();
    }
}
