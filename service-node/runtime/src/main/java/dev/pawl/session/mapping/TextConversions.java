package dev.pawl.session.mapping;

import com.google.gson.JsonObject;
import dev.pawl.session.context.SourceStyles;
import dev.pawl.spi.Place;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.format.SqlEngine;
import dev.pawl.spi.rows.DataType;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.rows.TextStyle;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * Rewrites one query so that a source's text becomes a number or a date as it would for a target. Left alone, DuckDB
 * casts it in a style of its own, and rounds it to the type that it is compared with, so that '0.4' equals 0.
 *
 * <p>The binder knows the operands' types, and makes {@code typeof} a constant. So a comparison is rewritten whatever
 * they are, and where they agree the optimiser leaves it as it was.
 */
final class TextConversions {
    private static final Set<String> EQUALITIES =
            Syntax.words("COMPARE_EQUAL COMPARE_NOTEQUAL COMPARE_DISTINCT_FROM COMPARE_NOT_DISTINCT_FROM");
    /** Plain digits mean the same in every style, and are what most keys are. */
    private static final String COMPARED = """
            CASE WHEN typeof($1) <> 'VARCHAR' OR typeof($2) = 'VARCHAR' THEN $1
              WHEN typeof($2) LIKE '%%INT%%' AND CAST($1 AS VARCHAR) NOT GLOB '*[!0-9]*' THEN $1
              ELSE cast_to_type(%s(CAST($1 AS VARCHAR), typeof($2)), $1) END""";

    /** $1 is the operand, and $2 a text of the SQL's or a parameter's that may have places. */
    private static final String UNROUNDED = """
        CASE WHEN typeof($2) = 'VARCHAR' AND regexp_matches(typeof($1), '^([A-Z]*INT(EGER)?$|DECIMAL)')
          AND regexp_matches(CAST($2 AS VARCHAR), '[.eE]') AND %s(CAST($2 AS VARCHAR), typeof($1)) IS NULL
          THEN NULL ELSE $1 END""";

    private final Grammar grammar;
    private final Respellings respellings;
    private final TextOrigins origins;
    private final Function<Set<String>, SourceStyles> styles;
    private final Place place;
    private final QueryChanges changes;
    private Map<JsonObject, Set<String>> expressions = Map.of();

    TextConversions(
            Grammar grammar,
            Respellings respellings,
            TextOrigins origins,
            Function<Set<String>, SourceStyles> styles,
            Place place) {
        this.grammar = grammar;
        this.respellings = respellings;
        this.origins = origins;
        this.styles = styles;
        this.place = place;
        this.changes = new QueryChanges(grammar);
    }

    JsonObject rewrite(JsonObject written) {
        JsonObject query = written.deepCopy();
        expressions = origins.ofExpressions(query);
        Syntax.all(query).forEach(this::survey);
        Syntax.all(query).forEach(this::surveyConstants);
        return changes.isEmpty() ? written : changes.applyTo(query);
    }

    private void survey(JsonObject node) {
        if (Syntax.isClass(node, "CAST")) {
            surveyCast(node);
        } else if (Syntax.isClass(node, "COMPARISON") && EQUALITIES.contains(Syntax.text(node, "type"))) {
            surveyOperands(List.of(Syntax.child(node, "left"), Syntax.child(node, "right")));
        } else if (Syntax.is(node, "COMPARE_IN") || Syntax.is(node, "COMPARE_NOT_IN")) {
            surveyOperands(Syntax.list(node, "children"));
        } else if (Syntax.function(node).equals("nullif")) {
            surveyOperands(Syntax.arguments(node));
        } else if (Syntax.is(node, "JOIN")) {
            for (String column : origins.sharedBy(node)) {
                surveyShared(column, Syntax.child(node, "left"), Syntax.child(node, "right"));
                surveyShared(column, Syntax.child(node, "right"), Syntax.child(node, "left"));
            }
        }
    }

    /** DuckDB gives a constant text the type of what it is compared with, so that '1.6' equals the integer 2. */
    private void surveyConstants(JsonObject node) {
        List<JsonObject> operands = Syntax.isComparison(node) ? Syntax.children(node) : List.of();
        List<JsonObject> texts =
                operands.stream().filter(TextConversions::mayBeRounded).toList();
        operands.stream()
                .filter(operand -> !texts.isEmpty()
                        && !Syntax.isClass(operand, "CONSTANT")
                        && !mayBeRounded(operand)
                        && isOneValue(operand)
                        && Syntax.all(operand).stream().noneMatch(part -> Syntax.isClass(part, "COMPARISON")))
                .findFirst()
                .ifPresent(operand -> changes.add(operand, rendered -> {
                    String sql = UNROUNDED.formatted(respellings.forConstant());
                    JsonObject guarded = grammar.expression(sql, rendered, texts.get(0));
                    return Syntax.with(
                            guarded,
                            "case_checks",
                            Syntax.array(texts.stream()
                                    .flatMap(text ->
                                            Syntax.list(grammar.expression(sql, rendered, text), "case_checks")
                                                    .stream())
                                    .toList()));
                }));
    }

    private static boolean mayBeRounded(JsonObject operand) {
        JsonObject literal = Syntax.child(operand, "literal");
        return Syntax.function(operand).equals("getvariable")
                || (Syntax.text(literal, "kind").equals("STRING")
                        && Syntax.text(literal, "text").matches("[\\s+-]*\\d*\\.\\d+.*|\\d+[eE]-.*"));
    }

    private void surveyCast(JsonObject cast) {
        JsonObject text = Syntax.child(cast, "child");
        Set<String> from = originsOf(text);
        Optional<DataType> type = DataType.parse(Syntax.text(Syntax.child(cast, "type_expr"), "type_name"))
                .flatMap(Respellings::widest);
        if (type.isEmpty() || from.isEmpty() || from.contains(TextOrigins.SQL) || !isOneValue(text)) {
            return;
        }
        TextStyle style = style(from, type.get());
        if (SourceStyles.bearsOn(style, type.get())) {
            String sql =
                    "%s($1, '%s')".formatted(respellings.forCast(style, Syntax.flag(cast, "try_cast")), type.get());
            changes.add(text, rendered -> grammar.expression(sql, rendered));
        }
    }

    private void surveyOperands(List<JsonObject> operands) {
        for (JsonObject operand : operands) {
            if (!mayBeText(originsOf(operand))) {
                continue;
            }
            Optional<JsonObject> typed = operands.stream()
                    .filter(other -> other != operand && mayBeTyped(other) && isOneValue(other))
                    .findFirst();
            // Each copy of an operand would hold copies of the comparisons in it.
            if (typed.isPresent()
                    && isOneValue(operand)
                    && Syntax.all(operand).stream().noneMatch(part -> Syntax.isClass(part, "COMPARISON"))) {
                String sql = compared(originsOf(operand));
                changes.add(operand, rendered -> grammar.expression(sql, rendered, typed.get()));
            }
        }
    }

    private void surveyShared(String column, JsonObject side, JsonObject otherSide) {
        Optional<JsonObject> table = origins.tableWith(column, side);
        Optional<JsonObject> other = origins.tableWith(column, otherSide);
        if (table.isEmpty()
                || other.isEmpty()
                || !mayBeText(origins.of(table.get(), column))
                || !origins.of(other.get(), column).contains(TextOrigins.SQL)) {
            return;
        }
        String name = SqlEngine.quote(column);
        JsonObject otherValue = Syntax.with(
                grammar.expression("(SELECT 1)"),
                "subquery",
                Syntax.holding("node", changes.select(name, other.get())));
        JsonObject value =
                grammar.expression(compared(origins.of(table.get(), column)), Syntax.column(column), otherValue);
        changes.replaceColumn(table.get(), origins.spelling(column), value);
    }

    private String compared(Set<String> from) {
        Set<String> spelled = from.contains(TextOrigins.SQL) ? Set.of() : from;
        return COMPARED.formatted(respellings.forComparison(spelled, type -> style(spelled, type)));
    }

    private TextStyle style(Set<String> from, DataType type) {
        try {
            return styles.apply(from).of(0, new Field("a value", type));
        } catch (SessionException e) {
            throw new SessionException(place + ": " + e.getMessage());
        }
    }

    private Set<String> originsOf(JsonObject expression) {
        return expressions.getOrDefault(expression, Set.of());
    }

    private boolean mayBeTyped(JsonObject operand) {
        return originsOf(operand).contains(TextOrigins.SQL)
                || !OperatorChain.numeral(operand).isEmpty();
    }

    private static boolean mayBeText(Set<String> from) {
        return from.stream().anyMatch(origin -> !origin.equals(TextOrigins.SQL));
    }

    private static boolean isOneValue(JsonObject expression) {
        return Syntax.own(expression).stream().noneMatch(part -> Syntax.isClass(part, "STAR"));
    }
}
