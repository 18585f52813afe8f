package dev.pawl.powercenter.sql;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** PowerCenter's functions that SQL lacks, as macros. A session is given only those that it calls. */
public final class Macros {
    private static final String NUMERAL = "[+-]?(?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][+-]?\\d+)?";
    private static final Pattern CALL = Pattern.compile("\\b(pc_\\w+)\\(");

    private record Macro(String parameters, String body) {}

    private final Map<String, Macro> known = new LinkedHashMap<>();
    private final UniqueNames names = new UniqueNames();

    /** Each comes after those that it calls. */
    public Macros() {
        define("pc_digits", "x", """
                CASE WHEN x = trunc(x) AND abs(x) < 1e18 THEN CAST(CAST(x AS BIGINT) AS VARCHAR)
                ELSE printf('%.15g', x) END""");
        define("pc_shown", "x, n", """
        CASE WHEN x <> 0 AND (abs(CAST(printf('%.*e', n - 1, x) AS DOUBLE)) >= pow(10, n) OR abs(x) < 1e-16)
          THEN regexp_replace(regexp_replace(printf('%.*e', n - 1, x), '\\.?0*e', 'e'), '(e.)(..)$', '\\10\\2')
        WHEN abs(x) < 1e-4 AND x <> 0
          THEN rtrim(printf('%.*f', n - 1 - CAST(split_part(printf('%.*e', n - 1, x), 'e', 2) AS INTEGER), x), '0')
        ELSE printf('%.*g', n, x + 0) END""");
        define("pc_text", "x", """
        CASE WHEN x = trunc(x) AND abs(x) < 1e15 THEN CAST(CAST(x AS BIGINT) AS VARCHAR)
        ELSE pc_shown(x, 15) END""");
        define("pc_fitted", "x, size", """
        CASE WHEN length(pc_text(x)) > size
          THEN list_filter(list_transform(range(15, 0, -1), lambda n: pc_shown(x, n)), lambda t: length(t) <= size)[1]
        ELSE pc_text(x) END""");
        define("pc_part", "x", "CAST(x - trunc(x) AS DECIMAL(19,18))");
        define("pc_times", "a, b", """
        CAST(trunc(a) AS DECIMAL(38,0)) * CAST(b AS DECIMAL(38,18)) + pc_part(a) * CAST(trunc(b) AS DECIMAL(38,0))
        + CAST(CAST(pc_part(a) AS DECIMAL(38,18)) * pc_part(b) AS DECIMAL(38,18))""");
        define("pc_numeral", "t", "regexp_replace(regexp_extract(t, '^\\s*(" + NUMERAL + ")', 1), '^$', '0')");
        define("pc_number", "t", "CAST(pc_numeral(t) AS DOUBLE)");
        define("pc_is_number", "t", "regexp_full_match(t, '\\s*" + NUMERAL + "\\s*')");
        define("pc_shift", "x, n", "CASE WHEN n < 0 THEN x / pow(10, -n) ELSE x * pow(10, n) END");
        define("pc_round", "x, n", "pc_shift(round(CAST(printf('%.15g', pc_shift(x, n)) AS DOUBLE)), -n)");
        define("pc_trunc", "x, n", "pc_shift(trunc(CAST(printf('%.15g', pc_shift(x, n)) AS DOUBLE)), -n)");
        define("pc_grouped", "t, mark, point", """
                reverse(regexp_replace(reverse(split_part(t, '.', 1)), '(\\d{3})\\B', '\\1' || mark, 'g'))
                || replace(regexp_extract(t, '\\..*'), '.', point)""");
        defineForTexts();
    }

    private void defineForTexts() {
        define("pc_xml", "t", "replace(replace(replace(t, '&', '&amp;'), '<', '&lt;'), '>', '&gt;')");
        define("pc_xml_text", "t", """
    replace(replace(replace(replace(replace(t, '&lt;', '<'), '&gt;', '>'), '&quot;', '"'),
      '&apos;', chr(39)), '&amp;', '&')""");
        define("pc_zoned", "digits, negative", """
    digits[:-2] || substr(CASE WHEN negative THEN '}JKLMNOPQR' ELSE '{ABCDEFGHI' END,
      CAST(digits[-1] AS INTEGER) + 1, 1)""");
        define("pc_concat", "parts", "list_aggregate(parts, 'string_agg', '')");
        define("pc_substr", "t, n, size", """
                CASE WHEN n + size IS NOT NULL THEN
                substr(t, greatest(CASE WHEN n < 0 THEN length(t) + n + 1 ELSE n END, 1), greatest(size, 0)) END""");
        define(
                "pc_places",
                "t, part",
                "list_filter(range(1, length(t) + 1), lambda i: substr(t, i, greatest(length(part), 1)) = part)");
        define("pc_instr", "t, part, n, nth", """
                CASE WHEN length(t || part) + n + nth IS NOT NULL THEN coalesce(CASE
                WHEN n < 0 THEN list_filter(pc_places(t, part), lambda i: i <= length(t) + n + 1)[-greatest(nth, 0)]
                ELSE list_filter(pc_places(t, part), lambda i: i >= n)[greatest(nth, 0)] END, 0) END""");
        for (String pad : List.of("lpad", "rpad")) {
            define(
                    "pc_" + pad,
                    "t, n, fill",
                    "CASE WHEN n < 0 THEN NULL WHEN fill = '' THEN left(t, n) ELSE " + pad
                            + "(t, CAST(n AS INTEGER), fill) END");
        }
        define("pc_initcap", "t", """
                array_to_string(list_transform(regexp_extract_all(t, '[\\pL\\pN]+|[^\\pL\\pN]+|^$'),
                lambda word: upper(word[1]) || lower(word[2:])), '')""");
        define("pc_replacechr", "t, olds, replacement", """
                translate(t, coalesce(olds, ''), repeat(left(coalesce(replacement, ''), 1),
                coalesce(length(olds), 0)))""");
        define("pc_any_of", "olds", """
                coalesce(nullif(array_to_string(list_transform(olds, lambda o: regexp_escape(nullif(o, ''))), '|'), ''),
                '[^\\s\\S]')""");
        define("pc_day", "d", "day(d) + date_diff('microsecond', date_trunc('day', d), d) / 86400e6");
        define(
                "pc_months",
                "a, b",
                "date_diff('month', b, a) + (pc_day(a) - pc_day(b)) / day(last_day(greatest(a, b)))");
        define(
                "pc_century",
                "d",
                "d + to_years(CASE WHEN year(d) < 50 THEN 2000 WHEN year(d) < 100 THEN 1900 ELSE 0 END)");
    }

    /** Defines a macro of one text, unless it is there, and gives its name. */
    String define(String wanted, String body) {
        return known.entrySet().stream()
                .filter(each -> each.getValue().body().equals(body))
                .map(Map.Entry::getKey)
                .findFirst()
                .orElseGet(() -> define(wanted, "t", body));
    }

    /** Gives its name, which is the wanted one unless that is taken. It must start with {@code pc_}. */
    public String define(String wanted, String parameters, String body) {
        String name = names.take(wanted);
        known.put(name, new Macro(parameters, body));
        return name;
    }

    /** The definitions that this SQL needs, by signature. */
    public Map<String, String> usedBy(String sql) {
        Set<String> used = new HashSet<>();
        collect(sql, used);
        Map<String, String> definitions = new LinkedHashMap<>();
        known.forEach((name, macro) -> {
            if (used.contains(name)) {
                definitions.put(name + "(" + macro.parameters() + ")", macro.body());
            }
        });
        return definitions;
    }

    private void collect(String sql, Set<String> used) {
        Matcher call = CALL.matcher(sql);
        while (call.find()) {
            Macro macro = known.get(call.group(1));
            if (macro != null && used.add(call.group(1))) {
                collect(macro.body(), used);
            }
        }
    }
}
