package dev.pawl.powercenter.mapping;

import dev.pawl.powercenter.export.Attributes;
import dev.pawl.powercenter.export.MappingInstance;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.Scalar;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A sequence generator, whose current value is a persistent variable. Each transformation that draws on it is given a
 * block of numbers, as in PowerCenter.
 */
final class Sequence {
    private final SessionDraft draft;
    private final MappingInstance node;
    /** SQL for how many numbers each earlier consumer took. */
    private final List<String> taken = new ArrayList<>();

    Sequence(SessionDraft draft, MappingInstance node) {
        this.draft = draft;
        this.node = node;
    }

    Map<String, RowSet.Cell> draw(StepWriter step) {
        Attributes settings = node.settings();
        long increment = settings.number("Increment By", 1);
        long end = settings.number("End Value", Long.MAX_VALUE);
        long current = settings.number("Current Value", 1);

        boolean advances =
                node.usedPorts().stream().anyMatch(port -> port.name().equalsIgnoreCase("NEXTVAL"));
        String count = "(SELECT count(*) " + step.fromReached() + ")";
        Optional<String> shared = settings.is("Reset")
                ? Optional.empty()
                : SharedNumbers.take(step, "", current, advances ? increment + " * " + count : "0");
        if (shared.isPresent() && settings.is("Cycle")) {
            throw new Unconvertible("it cycles, and several sessions share its numbers");
        }
        Optional<String> variable = settings.is("Reset") || shared.isPresent()
                ? Optional.empty()
                : Optional.of(draft.context().counter(node, "", current));
        String first = shared.or(() -> variable.map(name -> "$$" + name)).orElse(Long.toString(current));
        if (!advances) {
            return step.finish(Map.of("CURRVAL", step.keep("CURRVAL", Scalar.of(first, PortType.BIGINT))));
        }
        String position = Stream.concat(taken.stream(), Stream.of("row_number() " + step.window() + " - 1"))
                .collect(Collectors.joining(" + "));
        Scalar next = step.keep("NEXTVAL", Scalar.of(value(first, position), PortType.BIGINT));
        if (shared.isEmpty()) {
            taken.add(count);
        }
        variable.ifPresent(name -> draft.setFinalValue(name, value(first, String.join(" + ", taken))));
        if (!settings.is("Cycle") && end < Long.MAX_VALUE) {
            step.convert().failures().abort(next + " > " + end, node.name() + " has reached its end value");
        }
        Map<String, Scalar> outputs = new HashMap<>(Map.of("NEXTVAL", next));
        if (node.usedPorts().size() > 1) {
            outputs.put("CURRVAL", step.keep("CURRVAL", Scalar.of(next + " + " + increment, PortType.BIGINT)));
        }
        return step.finish(outputs);
    }

    /** The number that comes so many after the first. */
    private String value(String first, String position) {
        Attributes settings = node.settings();
        long increment = settings.number("Increment By", 1);
        long start = settings.number("Start Value", 0);
        long end = settings.number("End Value", Long.MAX_VALUE);
        String plain = first + " + " + (increment == 1 ? position : increment + " * (" + position + ")");
        if (!settings.is("Cycle") || end == Long.MAX_VALUE) {
            return plain;
        }
        if (increment != 1) {
            throw new Unconvertible("it cycles with an increment other than 1");
        }
        return start + " + (" + plain + " - " + start + ") % " + (end - start + 1);
    }
}
