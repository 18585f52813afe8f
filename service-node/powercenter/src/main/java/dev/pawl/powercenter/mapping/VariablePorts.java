package dev.pawl.powercenter.mapping;

import dev.pawl.expression.Term;
import dev.pawl.powercenter.export.Element;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.powercenter.sql.PortType;
import dev.pawl.powercenter.sql.RowFailures;
import dev.pawl.powercenter.sql.Scalar;
import dev.pawl.powercenter.sql.Translator;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * A transformation's variable ports. They are evaluated from top to bottom, so a variable sees this row's value of
 * those above it, and the previous row's of itself and those below. That is a window's lag, unless a variable depends
 * on its own earlier value: those are run through the rows one by one, by {@link CarriedState}.
 *
 * <p>A row leaves a variable as it was if its expression has a row error, or reads a variable above it that has one.
 */
final class VariablePorts {
    private final StepWriter step;
    private final Pipeline pipeline;
    private final List<Element> variables;
    private final Map<String, Integer> positions = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    /** For each variable, those that its expression names. */
    private final List<Set<Integer>> direct;

    /** For each variable, those that it reads, directly or not. */
    private final List<Set<Integer>> reads = new ArrayList<>();

    private final Set<Integer> looping = new TreeSet<>();
    private final Map<Integer, Scalar> current = new HashMap<>();
    private final Map<Integer, Scalar> previous = new HashMap<>();

    /** For each variable, the conditions under which a row leaves it as it was. */
    private final Map<Integer, Set<String>> errors = new HashMap<>();

    VariablePorts(StepWriter step, Pipeline pipeline) {
        this.step = step;
        this.pipeline = pipeline;
        this.variables = step.node().ports("VARIABLE");
        variables.forEach(port -> positions.put(port.name(), positions.size()));
        direct = variables.stream().map(this::named).toList();
        for (int i = 0; i < variables.size(); i++) {
            Set<Integer> all = new TreeSet<>();
            Deque<Integer> open = new ArrayDeque<>(List.of(i));
            while (!open.isEmpty()) {
                direct.get(open.pop()).stream().filter(all::add).forEach(open::push);
            }
            reads.add(all);
        }
        IntStream.range(0, variables.size())
                .filter(i -> reads.get(i).contains(i))
                .forEach(looping::add);
        List<Integer> carried = IntStream.range(0, variables.size())
                .filter(this::isCarried)
                .boxed()
                .toList();
        // What loops comes after what it needs, and before what needs it. Any other reads less than those that read it.
        Comparator<Integer> byNeeds = Comparator.<Integer>comparingInt(i -> isCarried(i) ? 1 : followsLoop(i) ? 2 : 0)
                .thenComparingInt(i -> isCarried(i) ? 0 : reads.get(i).size());
        for (int i :
                IntStream.range(0, variables.size()).boxed().sorted(byNeeds).toList()) {
            Element port = variables.get(i);
            boolean alone =
                    reads.get(i).stream().filter(this::isCarried).toList().equals(List.of(i));
            Optional<RunningTotal> total = alone && !current.containsKey(i) ? total(i) : Optional.empty();
            RowFailures failures = step.convert().failures();
            if (total.isPresent()) {
                int before = failures.count();
                current.put(
                        i,
                        total.get()
                                .write(
                                        step,
                                        scope(i).translator(),
                                        port.name(),
                                        type(i),
                                        () -> noteSkipped(i, failures.since(before))));
                continue;
            }
            if (carried.contains(i) && !current.containsKey(i)) {
                carry(carried.stream()
                        .filter(each -> !current.containsKey(each))
                        .toList());
            }
            int before = failures.count();
            current.put(i, isIdle(port) ? type(i).initial() : step.keep(port, scope(i).attempt(port)));
            noteSkipped(i, failures.since(before));
        }
    }

    private Optional<String> noteSkipped(int position, Optional<String> ownErrors) {
        Set<String> conditions = new LinkedHashSet<>(ownErrors.stream().toList());
        direct.get(position).stream()
                .filter(other -> other < position)
                .forEach(other -> conditions.addAll(errors.getOrDefault(other, Set.of())));
        errors.put(position, conditions);
        return skipped(position);
    }

    private Optional<String> skipped(int position) {
        return errors.getOrDefault(position, Set.of()).stream().reduce((a, b) -> a + " OR " + b);
    }

    private boolean followsLoop(int position) {
        return !Collections.disjoint(reads.get(position), looping);
    }

    /** Whether it is in a loop, or between two. */
    private boolean isCarried(int position) {
        return followsLoop(position)
                && looping.stream().anyMatch(each -> reads.get(each).contains(position));
    }

    /** Only where no row's rounding to the port's type could make the sum differ. */
    private Optional<RunningTotal> total(int position) {
        Element port = variables.get(position);
        return RunningTotal.of(Translator.parse(port.get("EXPRESSION")), port.name())
                .filter(total -> type(position).is(PortType.Kind.DOUBLE)
                        || (type(position).is(PortType.Kind.INTEGER)
                                && total.amount()
                                        .accept(scope(position)
                                                .detached(Set.of())
                                                .translator())
                                        .type()
                                        .is(PortType.Kind.INTEGER)));
    }

    /** A port's value, for an output port: an input's, or a variable's for this row. */
    Scalar port(String name) {
        return seenFrom(variables.size(), name);
    }

    /** A port that only names itself is how developers draw a line between groups of ports. */
    private static boolean isIdle(Element port) {
        return port.get("EXPRESSION").strip().equalsIgnoreCase(port.name());
    }

    private Set<Integer> named(Element port) {
        Set<Integer> named = new TreeSet<>();
        Deque<Term> open = new ArrayDeque<>();
        if (!isIdle(port)) {
            open.add(Unconvertible.in(
                    step.node().described() + ", port " + port.name(), () -> Translator.parse(port.get("EXPRESSION"))));
        }
        while (!open.isEmpty()) {
            Term term = open.pop();
            open.addAll(term.arguments());
            if (term instanceof Term.Name name && positions.containsKey(name.text())) {
                named.add(positions.get(name.text()));
            }
        }
        return named;
    }

    private PortScope scope(int position) {
        return new PortScope(step, pipeline, name -> seenFrom(position, name));
    }

    private PortType type(int position) {
        return step.convert().port(variables.get(position));
    }

    private Scalar seenFrom(int position, String name) {
        Integer other = positions.get(name);
        if (other == null) {
            return step.port(name);
        }
        if (other < position) {
            return Objects.requireNonNull(current.get(other));
        }
        return previous.computeIfAbsent(other, i -> step.keep(name + "_before", Scalar.of(earlier(i), type(i))));
    }

    private String earlier(int position) {
        Scalar initial = type(position).initial();
        // A list tells a NULL that was assigned from a row that assigned nothing.
        return skipped(position)
                .map(failed -> "coalesce(lag(CASE WHEN %s THEN NULL ELSE [%s] END IGNORE NULLS) %s, [%s])[1]"
                        .formatted(failed, current.get(position), step.window(), initial))
                .orElse("lag(" + current.get(position) + ", 1, " + initial + ") " + step.window());
    }

    /** Joins to each row what these variables held before it. */
    private void carry(List<Integer> carried) {
        RowSet rows = step.rows();
        Set<String> own = new HashSet<>();
        for (int i : carried) {
            Scalar before = Scalar.of(rows.column(variables.get(i).name() + "_before"), type(i));
            previous.put(i, before);
            own.add(before.sql());
        }
        List<CarriedState.Variable> state = new ArrayList<>();
        for (int i : carried) {
            Scalar after = Scalar.of(rows.column(variables.get(i).name() + "_after"), type(i));
            Scalar before = Objects.requireNonNull(previous.get(i));
            PortScope scope = scope(i).detached(own);
            Scalar value = scope.attempt(variables.get(i));
            state.add(new CarriedState.Variable(
                    variables.get(i).name(),
                    before,
                    after,
                    noteSkipped(i, scope.failures().since(0))
                            .map(failed -> Scalar.of(
                                    "CASE WHEN " + failed + " THEN " + before + " ELSE " + value + " END", type(i)))
                            .orElse(value)));
            own.add(after.sql());
            current.put(i, after);
        }
        CarriedState.write(step, state);
    }
}
