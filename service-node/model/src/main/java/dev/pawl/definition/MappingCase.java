package dev.pawl.definition;

import dev.pawl.spi.Options;
import dev.pawl.spi.Place;
import dev.pawl.spi.format.DeclaredColumn;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A test of a session's mapping: rows for its sources, and what must come of them.
 *
 * @param session WORKFLOW/TASK
 * @param given by source
 * @param expected by target
 * @param variables what {@code set} must give
 * @param fails a part of the error that the session must fail with; null if it must not fail
 */
public record MappingCase(
        String name,
        String session,
        Map<String, String> parameters,
        @Nullable String date,
        Map<String, Rows> given,
        Map<String, Rows> expected,
        Map<String, String> variables,
        long rejects,
        @Nullable String fails,
        Place place) {
    /** @param text null for NULL */
    public record Cell(@Nullable String text, boolean quoted) {}

    /**
     * Rows in the test itself, or in a file.
     *
     * @param columns types that the session does not declare
     */
    public record Rows(
            List<Map<String, Cell>> rows, @Nullable String file, List<DeclaredColumn> columns, Place place) {}

    /** The one test of a file, or its list of them. */
    public static List<MappingCase> read(String file, String text, Consumer<DefinitionFault> report) {
        Faults faults = new Faults();
        List<MappingCase> tests =
                YamlParser.parse(file, text, faults, new Budget()).map(Yaml::items).orElse(List.of()).stream()
                        .map(each -> each.fields("a test", MappingCase::read))
                        .toList();
        faults.sorted().forEach(report);
        return tests;
    }

    private static MappingCase read(Fields fields) {
        Yaml session = fields.require("test");
        if (!session.text().contains("/")) {
            session.error("test names a session as WORKFLOW/TASK");
        }
        MappingCase test = new MappingCase(
                fields.find("name").map(Yaml::text).orElse(session.text()),
                session.text(),
                byName(fields, "parameters", Yaml::textOrEmpty),
                fields.text("date"),
                byName(fields, "given", MappingCase::rows),
                byName(fields, "expect", MappingCase::rows),
                byName(fields, "variables", Yaml::textOrEmpty),
                fields.find("rejects")
                        .map(each -> each.number(0, Long.MAX_VALUE))
                        .orElse(0L),
                fields.text("fails"),
                fields.place());
        if (test.expected().isEmpty()
                && Stream.of("variables", "rejects", "fails").noneMatch(fields::has)) {
            fields.error(
                    "a test needs expect, variables, rejects or fails, or it would pass whatever the mapping gives");
        }
        return test;
    }

    private static <T> Map<String, T> byName(Fields fields, String key, Function<Yaml, T> reader) {
        Map<String, T> values = new LinkedHashMap<>();
        fields.entries(key, each -> each).forEach(each -> values.put(each.key(), reader.apply(each)));
        return values;
    }

    private static Rows rows(Yaml value) {
        if (!value.isMap()) {
            return new Rows(listed(value), null, List.of(), value.place());
        }
        return value.fields("a list of rows, or a file,", fields -> {
            Yaml origin = fields.oneOf("file", "rows");
            boolean isFile = origin.key().equals("file");
            return new Rows(
                    isFile ? List.of() : listed(origin),
                    isFile ? origin.text() : null,
                    fields.entries("columns", each -> new DeclaredColumn(each.key(), each.text(), Options.NONE)),
                    value.place());
        });
    }

    private static List<Map<String, Cell>> listed(Yaml rows) {
        return rows.items().stream()
                .map(row -> {
                    Map<String, Cell> cells = new LinkedHashMap<>();
                    row.entries()
                            .forEach(cell -> cells.put(
                                    cell.key(), new Cell(cell.isNull() ? null : cell.textOrEmpty(), !cell.isPlain())));
                    return cells;
                })
                .toList();
    }
}
