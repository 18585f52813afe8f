package dev.pawl.powercenter.sql;

import dev.pawl.expression.DateFormat;
import dev.pawl.expression.Operation;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The SQL for functions of strings. */
public final class TextSql {
    private TextSql() {}

    /** A length or a pattern that comes with the row may be one that SQL refuses. */
    static Scalar translate(SqlCall call) {
        Scalar result = unguarded(call);
        boolean risky = switch (call.operation()) {
            case SUBSTR, INSTR, LPAD, RPAD ->
                call.arguments().stream()
                        .skip(1)
                        .anyMatch(each -> each.constant().isEmpty()
                                && !each.isTextLiteral()
                                && each.type().size() > PortType.SMALL_INTEGER.size());
            case REG_MATCH, REG_EXTRACT, REG_REPLACE -> !call.get(1).isTextLiteral();
            default -> false;
        };
        return risky ? call.convert().guarded(result, call.operation() + " has no result") : result;
    }

    private static Scalar unguarded(SqlCall call) {
        Operation operation = call.operation();
        String name = operation.name().toLowerCase(Locale.ROOT);
        if (operation == Operation.REPLACECHR || operation == Operation.REPLACESTR) {
            return replace(call);
        }
        Scalar text = call.text(0);
        return switch (operation) {
            case CONCAT ->
                concat(call.arguments().stream().map(call.convert()::text).toList());
            case TO_CHAR ->
                call.has(1) && call.get(0).type().is(PortType.Kind.TIME)
                        ? DateSql.format(call.get(0), DateFormat.of(call.literal(1)))
                        : text;
            case LENGTH -> Scalar.call(PortType.INTEGER, name, text);
            case UPPER, LOWER, REVERSE -> Scalar.call(text.type(), name, text);
            case INITCAP -> Scalar.call(text.type(), "pc_initcap", text);
            case SUBSTR -> substring(text, call.whole(1, 1), call.whole(2, Integer.MAX_VALUE), call.has(2));
            case INSTR ->
                !call.has(2)
                                && call.text(1).isTextLiteral()
                                && call.text(1).type().size() > 0
                        ? Scalar.call(PortType.INTEGER, name, text, call.text(1))
                        : Scalar.call(
                                PortType.INTEGER, "pc_instr", text, call.text(1), call.whole(2, 1), call.whole(3, 1));
            case LTRIM, RTRIM -> Scalar.call(text.type(), name, text, call.text(1, " "));
            case LPAD, RPAD -> {
                long width = call.whole(1, 0).constant().orElse(-1);
                Scalar fill = call.text(2, " ");
                boolean plain =
                        width >= 0 && fill.isTextLiteral() && fill.type().size() > 0;
                yield Scalar.call(
                        width < 0 ? PortType.TEXT : PortType.text(width),
                        plain ? name : "pc_" + name,
                        text,
                        call.whole(1, 0),
                        fill);
            }
            case CHR -> character(call);
            case ASCII, CHRCODE -> Scalar.call(PortType.INTEGER, "unicode", "nullif(" + text + ", '')");
            case IS_SPACES -> Scalar.call(PortType.TRUTH, "regexp_full_match", text, "'\\s+'");
            case REG_MATCH -> Scalar.call(PortType.TRUTH, "regexp_full_match", text, call.text(1));
            case REG_EXTRACT ->
                Scalar.of(
                        "CASE WHEN regexp_full_match(" + text + ", " + call.text(1) + ") THEN regexp_extract(" + text
                                + ", '^(?:' || " + call.text(1).operand() + " || ')$', "
                                + (call.has(2) ? call.constant(2) : 1) + ") END",
                        text.type());
            case REG_REPLACE ->
                Scalar.call(
                        PortType.TEXT,
                        "regexp_replace",
                        text,
                        call.text(1),
                        call.text(2).isTextLiteral()
                                ? call.text(2).sql().replaceAll("\\$(\\d)", "\\\\$1")
                                : call.text(2),
                        "'g'");
            case INDEXOF -> indexOf(call);
            case MD5 -> Scalar.call(PortType.text(32), name, text);
            default -> throw new IllegalArgumentException(operation.name());
        };
    }

    private static Scalar character(SqlCall call) {
        Scalar code = call.whole(0, 0);
        long fixed = code.constant().orElse(-1);
        return fixed >= 0 && fixed < Character.MIN_SURROGATE
                ? Scalar.call(PortType.text(1), "chr", code)
                : call.convert()
                        .guarded(
                                Scalar.call(PortType.text(1), "chr", "CAST(" + code + " AS INTEGER)"),
                                "there is no such character");
    }

    /** NULLs are skipped, but nothing other than NULLs is NULL. */
    static Scalar concat(List<Scalar> parts) {
        PortType type = PortType.text(
                parts.stream().mapToLong(part -> part.type().size()).sum());
        return parts.stream().anyMatch(Scalar::isTextLiteral)
                ? Scalar.call(type, "concat", parts.toArray())
                : Scalar.call(type, "pc_concat", parts);
    }

    private static Scalar indexOf(SqlCall call) {
        int last = call.arguments().size() - 1;
        boolean flagged =
                Operation.INDEXOF.endsWithCaseFlag(true, call.get(last).type().isNumber());
        List<String> texts = IntStream.range(0, flagged ? last : last + 1)
                .mapToObj(i -> TextSql.folded(call.text(i), flagged && call.constant(last) == 0))
                .toList();
        return Scalar.of(
                "CASE WHEN " + call.text(0).operand() + " IS NOT NULL THEN coalesce(list_position("
                        + texts.subList(1, texts.size()) + ", " + texts.get(0) + "), 0) END",
                PortType.INTEGER);
    }

    private static Scalar substring(Scalar text, Scalar start, Scalar size, boolean sized) {
        long count = size.constant().orElse(-1);
        PortType type = count < 0
                ? text.type()
                : PortType.text(Math.min(count, text.type().size()));
        if (start.constant().orElse(0) < 1 || count < 0) {
            return Scalar.call(type, "pc_substr", text, start.cast(PortType.BIGINT), size);
        }
        return sized ? Scalar.call(type, "substr", text, start, size) : Scalar.call(type, "substr", text, start);
    }

    private static Scalar replace(SqlCall call) {
        boolean exact = call.constant(0) != 0;
        int last = call.arguments().size() - 1;
        Scalar text = call.text(1);
        if (call.operation() == Operation.REPLACECHR) {
            String olds = exact ? call.text(2).sql() : "upper(" + call.text(2) + ") || lower(" + call.text(2) + ")";
            return Scalar.call(text.type(), "pc_replacechr", text, olds, call.text(3));
        }
        String replacement =
                call.text(last).isTextLiteral() ? call.text(last).sql() : "coalesce(" + call.text(last) + ", '')";
        if (last == 3
                && call.text(2).isTextLiteral()
                && (exact || !call.literal(2).matches("(?s).*\\p{L}.*"))) {
            return Scalar.call(PortType.TEXT, "replace", text, call.text(2), replacement);
        }
        String olds = IntStream.range(2, last)
                .mapToObj(i -> call.text(i).sql())
                .collect(Collectors.joining(", ", "pc_any_of([", "])"));
        return Scalar.call(
                PortType.TEXT,
                "regexp_replace",
                text,
                olds,
                "replace(" + replacement + ", '\\', '\\\\')",
                exact ? "'g'" : "'gi'");
    }

    /** The value by which texts are compared when letter case is to be ignored. */
    public static String folded(Scalar value, boolean ignoreCase) {
        return ignoreCase && value.type().is(PortType.Kind.TEXT) ? "upper(" + value + ")" : value.sql();
    }
}
