package dev.pawl.powercenter.sql;

import dev.pawl.expression.DateFormat;
import dev.pawl.powercenter.export.Unconvertible;
import dev.pawl.spi.rows.DatePart;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The SQL for functions of dates. A session's times have microseconds. */
public final class DateSql {
    private static final List<ChronoUnit> UNITS = List.of(
            ChronoUnit.YEARS,
            ChronoUnit.MONTHS,
            ChronoUnit.DAYS,
            ChronoUnit.HOURS,
            ChronoUnit.MINUTES,
            ChronoUnit.SECONDS);

    private DateSql() {}

    static Scalar translate(SqlCall call) {
        Conversions convert = call.convert();
        return switch (call.operation()) {
            case TO_DATE ->
                call.get(0).type().is(PortType.Kind.TIME) ? call.get(0) : convert.parse(call.text(0), format(call));
            case IS_DATE ->
                call.get(0).type().is(PortType.Kind.TIME)
                        ? Scalar.call(PortType.TRUTH, "isfinite", call.get(0))
                        : convert.isDate(call.text(0), format(call));
            case ADD_TO_DATE -> {
                Scalar amount = call.number(2);
                String count = amount.constant().isPresent() ? amount.sql() : "CAST(trunc(" + amount + ") AS INTEGER)";
                Scalar sum = Scalar.compound(
                        call.time(0).operand() + " + to_" + name(unit(call, 1)) + "s(" + count + ")", PortType.TIME);
                if (amount.constant().isPresent() && amount.type().size() < PortType.INTEGER.size()) {
                    yield sum;
                }
                convert.failures()
                        .add("try([year(" + sum + ") BETWEEN 1 AND 9999]) IN ([FALSE])", "there is no such date");
                yield convert.guarded(sum, "there is no such date");
            }
            case LAST_DAY ->
                Scalar.compound("last_day(" + call.time(0) + ") + CAST(" + call.time(0) + " AS TIME)", PortType.TIME);
            case DATE_DIFF -> difference(call.time(0), call.time(1), unit(call, 2));
            case DATE_COMPARE ->
                Scalar.call(PortType.DOUBLE, "sign", micros(call.time(0), call.time(1)))
                        .cast(PortType.SMALL_INTEGER);
            case GET_DATE_PART -> part(call.time(0), unit(call, 1));
            case SET_DATE_PART -> set(call, unit(call, 1));
            case MAKE_DATE_TIME ->
                make(
                        call,
                        IntStream.range(0, UNITS.size())
                                .mapToObj(i -> call.whole(i, 0))
                                .toList());
            case SYSTIMESTAMP -> Translator.NOW;
            case TRUNC -> truncate(call.time(0).sql(), unit(call, 1));
            case ROUND -> round(call.time(0), unit(call, 1));
            default -> throw new IllegalArgumentException(call.operation().name());
        };
    }

    private static DateFormat format(SqlCall call) {
        return call.has(1) ? DateFormat.of(call.literal(1)) : call.convert().dateFormat();
    }

    private static ChronoUnit unit(SqlCall call, int position) {
        return call.has(position) ? DateFormat.unit(call.literal(position)) : ChronoUnit.DAYS;
    }

    private static String name(ChronoUnit unit) {
        return switch (unit) {
            case MILLIS -> "millisecond";
            case MICROS -> "microsecond";
            case NANOS -> throw new Unconvertible("a session's times have microseconds, not nanoseconds");
            default -> unit.name().substring(0, unit.name().length() - 1).toLowerCase(Locale.ROOT);
        };
    }

    private static String micros(Scalar first, Scalar second) {
        return "date_diff('microsecond', " + second + ", " + first + ")";
    }

    private static Scalar difference(Scalar first, Scalar second, ChronoUnit unit) {
        return switch (unit) {
            case YEARS ->
                Scalar.compound(Scalar.call(PortType.DOUBLE, "pc_months", first, second) + " / 12", PortType.DOUBLE);
            case MONTHS -> Scalar.call(PortType.DOUBLE, "pc_months", first, second);
            default ->
                Scalar.compound(
                        micros(first, second) + " / " + unit.getDuration().toNanos() + "e-3", PortType.DOUBLE);
        };
    }

    private static Scalar part(Scalar time, ChronoUnit unit) {
        Scalar part = Scalar.call(PortType.SMALL_INTEGER, name(unit), time);
        return UNITS.contains(unit)
                ? part
                : Scalar.compound(part + " % " + Duration.ofSeconds(1).dividedBy(unit.getDuration()), PortType.INTEGER);
    }

    private static Scalar set(SqlCall call, ChronoUnit unit) {
        if (!UNITS.contains(unit)) {
            throw new Unconvertible("SET_DATE_PART of a part of a second");
        }
        Scalar made = make(
                call,
                UNITS.stream()
                        .map(each -> each == unit ? call.whole(2, 0) : part(call.time(0), each))
                        .toList());
        return Scalar.compound(
                made + " + to_microseconds(" + part(call.time(0), ChronoUnit.MICROS) + ")", PortType.TIME);
    }

    private static Scalar make(SqlCall call, List<Scalar> parts) {
        Scalar made = Scalar.call(PortType.TIME, "try", Scalar.call(PortType.TIME, "make_timestamp", parts.toArray()));
        String given = call.arguments().stream()
                .map(each -> each.operand() + " IS NOT NULL")
                .collect(Collectors.joining(" AND "));
        call.convert().failures().add(given + " AND " + made + " IS NULL", "there is no such date");
        return made;
    }

    public static Scalar truncate(String time, ChronoUnit unit) {
        return Scalar.call(PortType.TIME, "date_trunc", "'" + name(unit) + "'", time);
    }

    private static Scalar round(Scalar time, ChronoUnit unit) {
        Scalar down = truncate(time.sql(), unit);
        return switch (unit) {
            case YEARS -> truncate(time.operand() + " + to_months(6)", unit);
            case MONTHS ->
                Scalar.compound(down + " + to_months(CAST(day(" + time + ") > 15 AS INTEGER))", PortType.TIME);
            default ->
                truncate(
                        time.operand() + " + to_microseconds("
                                + unit.getDuration().toNanos() / 2_000 + ")",
                        unit);
        };
    }

    private static String code(DatePart token) {
        return switch (token) {
            case YYYY -> "%Y";
            case YY, RR -> "%y";
            case MONTH -> "%B";
            case MON -> "%b";
            case MM -> "%m";
            case DDD -> "%j";
            case DD -> "%d";
            case DAY -> "%A";
            case DY -> "%a";
            case HH24 -> "%H";
            case HH12, HH -> "%I";
            case MI -> "%M";
            case SS -> "%S";
            case MS -> "%g";
            case US -> "%f";
            case NS -> "%f000";
            case AM, PM -> "%p";
            case YYY, Y, D, SSSSS, J, Q, WW, W, TEXT -> "";
        };
    }

    public static Scalar format(Scalar time, DateFormat format) {
        List<String> pieces = new ArrayList<>();
        StringBuilder codes = new StringBuilder();
        Runnable flush = () -> {
            if (!codes.isEmpty()) {
                pieces.add("strftime(" + time + ", " + Scalar.literal(codes.toString()) + ")");
                codes.setLength(0);
            }
        };
        for (DateFormat.Part part : format.parts()) {
            String computed = switch (part.token()) {
                case Y, YYY -> "right(strftime(%s, '%%Y'), " + part.text().length() + ")";
                case D -> "dayofweek(%s) + 1";
                case SSSSS -> "printf('%%05d', CAST(floor(epoch(CAST(%s AS TIME))) AS INTEGER))";
                case J -> "CAST(floor(julian(%s)) AS BIGINT)";
                case Q -> "quarter(%s)";
                case WW -> "printf('%%02d', (dayofyear(%s) + 6) // 7)";
                case W -> "(day(%s) + 6) // 7";
                default -> "";
            };
            if (computed.isEmpty()) {
                codes.append(part.token() == DatePart.TEXT ? part.text().replace("%", "%%") : code(part.token()));
            } else {
                flush.run();
                pieces.add("CAST(" + String.format(Locale.ROOT, computed, time) + " AS VARCHAR)");
            }
        }
        flush.run();
        // A Wednesday in September has the longest names.
        PortType type =
                PortType.text(format.format(LocalDateTime.of(2027, 9, 1, 0, 0)).length());
        return pieces.isEmpty() ? Scalar.text("") : new Scalar(String.join(" || ", pieces), type, pieces.size() > 1);
    }

    /** NULL for a text that is no date. The format's regular expression finds the fields, and strptime checks them. */
    static Scalar parse(Scalar text, DateFormat format, Macros macros) {
        List<String> values = new ArrayList<>();
        List<String> codes = new ArrayList<>();
        List<DatePart> fields = format.fields();
        for (int i = 0; i < fields.size(); i++) {
            DatePart token = fields.get(i);
            if (code(token).isEmpty() || i >= 9) {
                throw new Unconvertible("dates cannot be read in the format " + format);
            }
            if (token != DatePart.DAY && token != DatePart.DY) {
                values.add((token == DatePart.YY ? "20\\" : "\\") + (i + 1));
                codes.add(
                        switch (token) {
                            case YY, RR -> "%Y";
                            case NS -> "%n";
                            default -> code(token);
                        });
            }
        }
        if (!codes.contains("%Y")) {
            values.add("2000");
            codes.add("%Y");
        }
        String regex = Scalar.literal(format.regex());
        String found = "replace(regexp_replace(t, " + regex + ", '" + String.join(" ", values) + "'), '.', '')";
        String patterns = "'" + String.join(" ", codes) + "'";
        if (format.regex().equals(DateFormat.DEFAULT.regex())) {
            patterns = "['%m %d %Y', '%m %d %Y %H %M %S', " + patterns + "]";
        }
        String parsed = "CAST(try_strptime(" + found + ", " + patterns + ") AS TIMESTAMP)";
        int year = fields.indexOf(DatePart.YYYY) + 1;
        String body = "CASE WHEN regexp_extract(t, " + regex + ", " + year + ") NOT IN (''"
                + (year > 0 ? ", '0000'" : "") + ")\nTHEN "
                + (fields.contains(DatePart.RR) ? "pc_century(" + parsed + ")" : parsed) + " END";
        String name = "pc_date_"
                + fields.stream()
                        .map(Enum::name)
                        .collect(Collectors.joining("_"))
                        .toLowerCase(Locale.ROOT);
        return Scalar.call(PortType.TIME, macros.define(name, body), text);
    }
}
