package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.sql.UniqueNames;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The numbers of a sequence or a generated key that several sessions draw on. Each takes a block from one file. */
final class SharedNumbers {
    private SharedNumbers() {}

    /**
     * @param count SQL for the size of the block
     * @return SQL for its first number; empty if only one session draws on them
     */
    static Optional<String> take(StepWriter step, String port, long current, String count) {
        MappingContext context = step.draft().context();
        MappingInstance node = step.node();
        WorkflowContext.Counter counter = WorkflowContext.Counter.of(context.graph(), node);
        List<String> folders = context.names().workflow().counterUsers().getOrDefault(counter, List.of());
        if (folders.size() < 2) {
            return Optional.empty();
        }
        // Each folder has its own work directory, so across folders no default can be right.
        String directory = Set.copyOf(folders).size() > 1 ? "$ParamSharedCounterDir" : "$PMStorageDir";
        String file = directory + "/"
                + UniqueNames.plain(
                        String.join("_", node.origin().folder(), counter.owner().name(), counter.instance(), port)
                                .replaceFirst("_+$", ""))
                + ".next";
        context.note(
                "other sessions share the numbers of " + node.name() + ". The next is in " + file + ", and at first "
                        + current + " as in the export; if PowerCenter has run since, write its value there");
        return Optional.of("(SELECT first FROM "
                + step.draft()
                        .step(
                                node.name() + "_numbers",
                                YamlTree.map(
                                        "each",
                                        "SELECT " + count + " AS count, " + current + " AS start",
                                        "counter",
                                        context.names().template(file)))
                + ")");
    }

    /** SQL for the first of a generated key's numbers, of which each row that reaches the step takes one. */
    static String firstKey(StepWriter step, Element port) {
        Attributes settings = step.node().settings();
        long current = settings.is("Restart") ? 1 : Math.max(1, port.number("SEQUENCE_GENERATOR_VALUE"));
        if (settings.is("Reset") || settings.is("Restart")) {
            return Long.toString(current);
        }
        String count = "(SELECT count(*) " + step.fromReached() + ")";
        return take(step, port.name(), current, count).orElseGet(() -> {
            String variable = step.draft().context().counter(step.node(), port.name(), current);
            step.draft().setFinalValue(variable, "$$" + variable + " + " + count);
            return "$$" + variable;
        });
    }
}
