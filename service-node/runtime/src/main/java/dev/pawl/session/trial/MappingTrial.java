package dev.pawl.session.trial;

import dev.pawl.definition.MappingCase;
import dev.pawl.definition.Session;
import dev.pawl.definition.Source;
import dev.pawl.definition.Target;
import dev.pawl.expression.Spelling;
import dev.pawl.session.context.SessionContext;
import dev.pawl.session.mapping.Mapping;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.RejectSink;
import dev.pawl.spi.rows.RowStream;
import dev.pawl.spi.rows.Value;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Runs one test. */
public final class MappingTrial {
    private static final int MOST_REJECTS_SHOWN = 5;

    private final SessionContext context;
    private final Session session;
    private final MappingCase test;
    private final GivenRows given;
    private final List<String> rejects = new ArrayList<>();
    private final List<String> differences = new ArrayList<>();

    /** @param files finds a file that the test names */
    public MappingTrial(SessionContext context, Session session, MappingCase test, UnaryOperator<String> files) {
        this.context = context;
        this.session = session;
        this.test = test;
        this.given = new GivenRows(context, files);
    }

    /** How the result differs from what is expected, in lines; none if the test passes. */
    public List<String> run() throws IOException {
        checkNames();
        if (!differences.isEmpty()) {
            return differences;
        }
        String fails = test.fails();
        try (Mapping mapping = new Mapping(context, session)) {
            map(mapping);
        } catch (SessionException | ExpressionException e) {
            String error = String.valueOf(e.getMessage());
            return fails != null && error.contains(fails)
                    ? List.of()
                    : List.of((fails == null
                                    ? "the session fails: "
                                    : "the session fails with another error than \"" + fails + "\": ")
                            + error);
        }
        if (fails != null) {
            differences.add("the session does not fail, and is expected to with \"" + fails + "\"");
        }
        if (rejects.size() != test.rejects()) {
            differences.add(
                    "%d rows are rejected, and %d are expected to be".formatted(rejects.size(), test.rejects()));
            differences.addAll(rejects.subList(0, Math.min(rejects.size(), MOST_REJECTS_SHOWN)));
        }
        return differences;
    }

    private void checkNames() {
        List<String> sources = inputs().stream().map(Source::name).toList();
        test.given().keySet().stream()
                .filter(name -> sources.stream().noneMatch(name::equalsIgnoreCase))
                .forEach(name -> differences.add("the session has no source " + name + Spelling.hint(name, sources)));
        inputs().stream()
                .filter(source -> rowsOf(source).isEmpty())
                .forEach(source -> differences.add("the test gives no rows for the source " + source.name()
                        + "; a test never reads the real one"));
        test.expected().keySet().stream()
                .filter(name ->
                        IntStream.range(0, session.targets().size()).noneMatch(position -> isNamed(position, name)))
                .forEach(name -> differences.add("the session has no target " + name
                        + Spelling.hint(
                                name,
                                session.targets().stream()
                                        .filter(Target::takesRows)
                                        .map(this::nameOf)
                                        .toList())));
        List<String> set = session.set().stream().map(Session.Query::name).toList();
        test.variables().keySet().stream()
                .filter(name -> set.stream().noneMatch(name::equalsIgnoreCase))
                .forEach(name -> differences.add("the session sets no variable " + name + Spelling.hint(name, set)));
    }

    /** A step that makes calls is given its rows as a source is. */
    private List<Source> inputs() {
        return Stream.concat(
                        session.sources().stream(),
                        session.steps().stream()
                                .filter(step -> step.call() != null)
                                .map(step -> new Source.Database(
                                        step.name(),
                                        "",
                                        null,
                                        step.sql(),
                                        step.call().allColumns(),
                                        List.of(),
                                        step.sql().place())))
                .toList();
    }

    private void map(Mapping mapping) throws IOException {
        RejectSink rejected = (place, reason, row) -> rejects.add("  rejected:   " + place + ": " + reason);
        for (Source source : inputs()) {
            try (RowStream rows = given.of(
                    source, rowsOf(source).orElseThrow(), mapping.needs().mentionedColumns(), rejected)) {
                mapping.supply(source.name(), rows);
            }
        }
        mapping.runSteps();
        mapping.check();
        for (Session.Query query : session.rejects()) {
            mapping.reject(query, rejected);
        }
        for (Session.Query query : session.set()) {
            compare(query.name(), mapping.evaluate(query));
        }
        Set<Integer> compared = new HashSet<>();
        for (Map.Entry<String, MappingCase.Rows> expected : test.expected().entrySet()) {
            RowDifference difference = new RowDifference(given.cells(expected.getValue()), context.zone());
            for (int position = 0; position < session.targets().size(); position++) {
                if (isNamed(position, expected.getKey())) {
                    compared.add(position);
                    try (RowStream rows = mapping.rows(session.targets().get(position), expected.getKey())) {
                        difference.add(expected.getKey(), rows);
                    }
                }
            }
            differences.addAll(difference.lines(expected.getKey()));
        }
        for (int position = 0; position < session.targets().size(); position++) {
            Target target = session.targets().get(position);
            if (target.takesRows() && !compared.contains(position)) {
                try (RowStream rows = mapping.rows(target, nameOf(target))) {
                    rows.drain();
                }
            }
        }
    }

    private void compare(String variable, Value set) {
        Value found = set.isNull() ? context.values().variable(variable) : set;
        test.variables().forEach((name, text) -> {
            Value expected = name.equalsIgnoreCase(variable) ? found.type().parse(text) : found;
            boolean same = found.type().isNumber() && !found.isNull()
                    ? found.asNumber().compareTo(expected.asNumber()) == 0
                    : found.equals(expected);
            if (!same) {
                differences.add(variable + " is " + found.text() + ", expected " + text);
            }
        });
    }

    private Optional<MappingCase.Rows> rowsOf(Source source) {
        return test.given().entrySet().stream()
                .filter(each -> each.getKey().equalsIgnoreCase(source.name()))
                .map(Map.Entry::getValue)
                .findFirst();
    }

    /** By its whole name, without its schema or directory, without its extension too, or by its number. */
    private boolean isNamed(int position, String name) {
        Target target = session.targets().get(position);
        String whole = nameOf(target);
        String last = whole.replaceFirst(target instanceof Target.File ? "^.*/" : "^.*\\.", "");
        return target.takesRows()
                && Stream.of(
                                whole,
                                last,
                                last.replaceFirst("\\..*", ""),
                                target.name().text(),
                                Integer.toString(position + 1))
                        .anyMatch(name::equalsIgnoreCase);
    }

    private String nameOf(Target target) {
        return target.name().renderKnown(context.values(), "*").replaceAll("[\"`]", "");
    }
}
