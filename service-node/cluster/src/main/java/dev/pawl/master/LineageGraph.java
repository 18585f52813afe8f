package dev.pawl.master;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import dev.pawl.definition.Argument;
import dev.pawl.definition.DataAccess;
import dev.pawl.definition.Folder;
import dev.pawl.definition.ForEach;
import dev.pawl.definition.TaskDefinition;
import dev.pawl.definition.TaskList;
import dev.pawl.definition.Variable;
import dev.pawl.definition.WorkflowDefinition;
import dev.pawl.expression.BuiltIn;
import dev.pawl.expression.Scope;
import dev.pawl.expression.TaskField;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import dev.pawl.v1.DataUse;
import dev.pawl.v1.Lineage;
import dev.pawl.wire.FolderState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Which tasks of the deployed folders read and write which data. Parameters have their defaults. */
final class LineageGraph {
    private static final int MOST_ITERATIONS = 100_000;
    private static final CharMatcher WILDCARDS = CharMatcher.anyOf("*?");

    /** One task, or one iteration of it. */
    private record Job(String workflow, String task, List<DataAccess> accesses) {}

    private record Use(int job, DataAccess access) {}

    private final List<Job> jobs = new ArrayList<>();
    /** By the last part of the name; those with a pattern there under the empty one. */
    private final ListMultimap<String, Use> byName = ArrayListMultimap.create();

    private int iterations;

    void add(FolderState version, Folder folder) {
        for (WorkflowDefinition workflow : folder.workflows().values()) {
            Map<String, Value> defaults = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
            workflow.parameters().stream()
                    .filter(each -> each.defaultValue() != null
                            && !each.defaultValue().asText().isEmpty())
                    .forEach(each -> defaults.put(each.name(), each.defaultValue()));
            add(workflow.tasks(), new Known(version, folder, workflow, defaults));
        }
    }

    Lineage of(String asked) {
        Predicate<DataAccess> wanted = access -> {
            String name = asked.startsWith(access.connection() + ":")
                    ? asked.substring(access.connection().length() + 1)
                    : asked;
            String separator = access.isFile() ? "/" : ".";
            // The name that was asked for, or the task's, may leave out the directory or the schema.
            return endsWith(access.qualifiedName(), name.replace("\"", ""), separator)
                    || (!access.isFile() && endsWith(name.replace("\"", ""), access.qualifiedName(), separator));
        };
        String plain = asked.replace("\"", "").toLowerCase(Locale.ROOT);
        boolean isPattern = WILDCARDS.matchesAnyOf(plain);
        List<Use> uses = byName.asMap().entrySet().stream()
                .filter(named -> isPattern || plain.endsWith(named.getKey()))
                .flatMap(named -> named.getValue().stream())
                .filter(use -> wanted.test(use.access()))
                .sorted(Comparator.comparingInt(Use::job))
                .toList();
        List<Use> writers = uses.stream().filter(use -> use.access().writes()).toList();
        List<Use> readers = uses.stream().filter(use -> !use.access().writes()).toList();
        return Lineage.newBuilder()
                .addAllWriters(shown(writers, 0))
                .addAllReaders(shown(readers, 0))
                .addAllUpstream(beyond(writers, false))
                .addAllDownstream(beyond(readers, true))
                .build();
    }

    /** What these tasks write, or read, and so on through the tasks that use that. */
    private List<DataUse> beyond(List<Use> start, boolean writes) {
        List<DataUse> found = new ArrayList<>();
        Set<Integer> seen = new HashSet<>();
        Set<DataAccess> followed = new HashSet<>();
        List<Use> reached = start;
        for (int distance = 1; !reached.isEmpty(); distance++) {
            List<Use> next = reached.stream()
                    .map(Use::job)
                    .filter(seen::add)
                    .flatMap(job -> jobs.get(job).accesses().stream()
                            .filter(access -> access.writes() == writes)
                            .map(access -> new Use(job, access)))
                    .toList();
            found.addAll(shown(next, distance));
            reached = next.stream()
                    .map(Use::access)
                    .filter(followed::add)
                    .flatMap(this::sameData)
                    .filter(use -> use.access().writes() != writes)
                    .toList();
        }
        return found;
    }

    /** A name of which nothing is known would join everything to everything. */
    private Stream<Use> sameData(DataAccess access) {
        String key = key(access);
        Stream<Use> candidates = key.isEmpty()
                ? byName.values().stream()
                : Stream.concat(byName.get(key).stream(), byName.get("").stream());
        return candidates.filter(use -> use.access().namespace().equals(access.namespace())
                && !access.name().equals("*")
                && !use.access().name().equals("*")
                && (access.isFile()
                        ? same(access.name(), use.access().name())
                        : endsWith(access.qualifiedName(), use.access().qualifiedName(), ".")
                                || endsWith(use.access().qualifiedName(), access.qualifiedName(), ".")));
    }

    private List<DataUse> shown(List<Use> uses, int distance) {
        return uses.stream()
                .map(use -> DataUse.newBuilder()
                        .setWorkflow(jobs.get(use.job()).workflow())
                        .setTask(jobs.get(use.job()).task())
                        .setData(use.access().name())
                        .setConnection(use.access().connection())
                        .setDistance(distance)
                        .build())
                .distinct()
                .toList();
    }

    private void add(TaskList tasks, Known known) {
        for (TaskDefinition task :
                tasks.all().stream().filter(each -> !each.disabled()).toList()) {
            List<DataAccess> accesses =
                    DataAccess.of(task, known.folder(), known.version().getWorkDir(), known);
            if (!accesses.isEmpty()) {
                accesses.forEach(access -> byName.put(key(access), new Use(jobs.size(), access)));
                jobs.add(new Job(
                        known.version().getName() + "/" + known.workflow().name(), task.path(), accesses));
            }
            List<Variable> bound = task.body().bound();
            List<List<Argument>> uses = List.of(task.body().arguments());
            if (task.body() instanceof ForEach loop
                    && loop.items() instanceof ForEach.Listed listed
                    && iterations + listed.values().size() <= MOST_ITERATIONS) {
                iterations += listed.values().size();
                uses = Lists.partition(listed.values(), bound.size());
            }
            if (task.body() instanceof ForEach loop && loop.items() instanceof ForEach.Matches files) {
                uses = List.of(List.of(new Argument(bound.get(0).name(), files.pattern(), loop.place())));
            }
            uses.forEach(arguments ->
                    task.body().children().forEach(inner -> add(inner, known.with(bound, arguments))));
        }
    }

    private static String key(DataAccess access) {
        String last = access.name().substring(access.name().lastIndexOf(access.isFile() ? '/' : '.') + 1);
        return WILDCARDS.matchesAnyOf(last) ? "" : last.toLowerCase(Locale.ROOT);
    }

    /** Whether the last parts of the first name are those of the second. Only files are told apart by letter case. */
    private static boolean endsWith(String whole, String end, String separator) {
        UnaryOperator<String> fold = name -> separator.equals("/") ? name : name.toLowerCase(Locale.ROOT);
        List<String> parts = Splitter.on(separator).splitToList(fold.apply(whole));
        int count = Splitter.on(separator).splitToList(end).size();
        return count <= parts.size()
                && same(String.join(separator, parts.subList(parts.size() - count, parts.size())), fold.apply(end));
    }

    private static boolean same(String one, String other) {
        return one.equals(other) || matches(one, other) || matches(other, one);
    }

    private static boolean matches(String pattern, String name) {
        List<String> pieces = Splitter.on(WILDCARDS).splitToList(pattern);
        int at = pieces.size() > 1 && name.startsWith(pieces.get(0))
                ? pieces.get(0).length()
                : -1;
        for (int piece = 1; at >= 0 && piece < pieces.size() - 1; piece++) {
            int found = name.indexOf(pieces.get(piece), at);
            at = found < 0 ? -1 : found + pieces.get(piece).length();
        }
        return at >= 0 && name.substring(at).endsWith(pieces.get(pieces.size() - 1));
    }

    /** The values that need no run. */
    private record Known(FolderState version, Folder folder, WorkflowDefinition workflow, Map<String, Value> values)
            implements Scope {
        Known with(List<Variable> bound, List<Argument> arguments) {
            Map<String, Value> inner = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
            inner.putAll(values);
            bound.forEach(variable -> inner.remove(variable.name()));
            for (int at = 0; at < Math.min(bound.size(), arguments.size()); at++) {
                String text = arguments.get(at).value().renderKnown(this, "*");
                if (!text.equals("*")) {
                    inner.put(
                            bound.get(at).name(),
                            (bound.get(at).type() == ValueType.SQL ? ValueType.SQL : ValueType.STRING).parse(text));
                }
            }
            return bound.isEmpty() ? this : new Known(version, folder, workflow, inner);
        }

        @Override
        public Value variable(String name) {
            return Optional.ofNullable(values.get(name))
                    .orElseThrow(() -> new ExpressionException("only a run knows " + name));
        }

        @Override
        public Value builtIn(BuiltIn builtIn) {
            return builtIn == BuiltIn.FOLDER_NAME
                    ? Value.of(version.getName())
                    : builtIn == BuiltIn.WORKFLOW_NAME ? Value.of(workflow.name()) : variable("$" + builtIn.key());
        }

        @Override
        public Value taskField(String task, TaskField field) {
            return variable("$" + task);
        }
    }
}
