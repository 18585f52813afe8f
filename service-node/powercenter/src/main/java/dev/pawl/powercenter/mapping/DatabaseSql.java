package dev.pawl.powercenter.mapping;

import dev.pawl.expression.BuiltIn;
import dev.pawl.powercenter.export.Unconvertible;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * SQL for a user's database. It stays as it is but for its dollar names: one in quotes becomes a bound value, and a
 * bare string is pasted as SQL, as PowerCenter does.
 */
record DatabaseSql(DollarNames names, Connections.Link link) {
    private static final String COMMENT = "--[^\\n]*+|/\\*.*?\\*/";
    private static final String NAME = DollarNames.NAME.pattern().substring("(?i)".length());
    private static final Pattern PART = Pattern.compile("(?is)" + COMMENT
            + "|\\t|TO_(?:DATE|TIMESTAMP)\\s*\\(\\s*'(?<parsed>" + NAME
            + ")'\\s*,\\s*'(?:[^']*HH[^']*|MM/DD/[YR]{4})'\\s*\\)"
            + "|(?:\\b(?<typed>DATE|TIMESTAMP)\\s*|\\bN)?(?<quoted>(?:'[^']*+')++)|(?<bare>" + NAME + ")");
    private static final Pattern BEFORE_TIME =
            Pattern.compile("(?is)([<>=]|\\bbetween|\\band|\\bcast\\s*\\(|\\bconvert\\s*\\(\\s*date\\w*\\s*,)\\s*$");
    private static final Pattern STATEMENT_PART = Pattern.compile("(?s)" + COMMENT + "|'[^']*+'|\\\\;|.");

    /** A word that may stand before a bracket and gives the same for the same values. */
    private static final String STEADY =
            "select|from|join|on|where|and|or|not|in|exists|as|over|by|when|then|else|case|union|all"
                    + "|distinct|cast|coalesce|nvl|isnull|nullif|decode|count|sum|min|max|avg|upper|lower|[lr]?trim"
                    + "|substr|substring|length|concat|round|trunc|abs|to_char|to_date|to_number|row_number";

    private static final Pattern UNSTEADY = Pattern.compile(
            "(?i)\\b(?!(?:" + STEADY + ")\\b)\\w+\\s*\\(|random|nextval|next value|sysdate|systimestamp|current_time");

    /** Whether a query is sure to give the same answer twice, while its tables stay as they are. */
    static boolean isSteady(String query) {
        return !UNSTEADY.matcher(query).find();
    }

    /** Pre- and post-SQL, at each semicolon that is not escaped. */
    static List<String> split(String sql) {
        List<String> statements = new ArrayList<>();
        StringBuilder statement = new StringBuilder();
        Matcher part = STATEMENT_PART.matcher(sql + "\n;");
        while (part.find()) {
            if (part.group().equals(";")) {
                statements.add(statement.toString().strip());
                statement.setLength(0);
            } else {
                statement.append(part.group());
            }
        }
        return statements.stream()
                .filter(each -> !each.replaceAll("(?s)" + COMMENT, "").isBlank())
                .toList();
    }

    static String withoutLastComment(String sql) {
        return STATEMENT_PART
                .matcher(sql)
                .results()
                .reduce((first, second) -> second)
                .filter(last -> last.group().startsWith("--"))
                .map(last -> sql.substring(0, last.start()).strip())
                .orElse(sql);
    }

    String rewrite(String written) {
        if (written.strip().matches(NAME) && names.constant(written.strip()).isEmpty()) {
            names.workflow()
                    .notes()
                    .add(names.task() + ": the value of " + written.strip()
                            + " is SQL. Pawl pastes the parameters that it names too; whether PowerCenter does"
                            + " is not confirmed");
        }
        String sql = written.replace("\r", "")
                .replaceFirst("(?<!\\\\);\\s*$", "")
                .replace("\\;", ";")
                .strip();
        StringBuilder result = new StringBuilder();
        Matcher part = PART.matcher(sql);
        while (part.find()) {
            part.appendReplacement(
                    result,
                    Matcher.quoteReplacement(rewrite(
                            part, sql.substring(Math.max(0, part.start() - 40), part.start()))));
        }
        return part.appendTail(result).toString();
    }

    private String rewrite(Matcher part, String before) {
        String parsed = part.group("parsed");
        if (parsed != null) {
            return isTime(parsed)
                    ? bound(parsed)
                    : part.group().replace("'" + parsed + "'", quoted("'" + parsed + "'", before));
        }
        String bare = part.group("bare");
        if (bare != null) {
            return names.constant(bare)
                    .orElseGet(() -> before.matches("(?is).*\\bTOP\\s*") ? "(" + bare(bare) + ")" : bare(bare));
        }
        String literal = part.group("quoted");
        if (literal == null || !DollarNames.NAME.matcher(literal).find()) {
            return literal == null ? part.group().replace("\t", "  ") : part.group();
        }
        return part.group("typed") == null
                ? quoted(literal, before)
                : "CAST(" + quoted(literal, "=") + " AS " + part.group("typed") + ")";
    }

    private String bare(String name) {
        if (DollarNames.builtIn(name).isPresent()
                || !names.declared(name).type().isText()) {
            return bound(name);
        }
        names.workflow().variables().useInSql(names.declared(name), true);
        names.declareAll();
        return "$$" + names.declared(name).name();
    }

    private String quoted(String literal, String before) {
        String text = DollarNames.replace(
                literal.substring(1, literal.length() - 1),
                name -> names.constant(name).orElse(name));
        List<String> parts = new ArrayList<>();
        Matcher name = DollarNames.NAME.matcher(text);
        int end = 0;
        while (name.find()) {
            boolean asTime = isTime(name.group())
                    && name.group().equals(text)
                    && BEFORE_TIME.matcher(before).find();
            boolean builtIn = DollarNames.builtIn(name.group()).isPresent();
            if (isTime(name.group()) && !asTime && builtIn) {
                throw new Unconvertible("its SQL works on the text of the date " + name.group());
            }
            parts.add("'" + text.substring(end, name.start()) + "'");
            parts.add(
                    asTime || builtIn
                            ? bound(name.group())
                            : "QUOTED($$" + names.declared(name.group()).name() + ")");
            end = name.end();
        }
        parts.add("'" + text.substring(end) + "'");
        parts.removeIf(each -> each.equals("''"));
        if (parts.size() < 2) {
            return parts.isEmpty() ? "''" : parts.get(0);
        }
        return link.is("sql server") || link.is("mysql")
                ? "CONCAT(" + String.join(", ", parts) + ")"
                : "(" + String.join(" || ", parts) + ")";
    }

    private boolean isTime(String name) {
        return names.constant(name).isEmpty()
                && DollarNames.builtIn(name)
                        .map(BuiltIn::type)
                        .orElseGet(() -> names.declared(name).type())
                        .isTime();
    }

    private String bound(String name) {
        return DollarNames.builtIn(name).map(each -> "$" + each.key()).orElseGet(() -> {
            names.workflow().variables().useInSql(names.declared(name), false);
            return "$$" + names.declared(name).name();
        });
    }
}
