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
            + "|\\t|TO_(?:DATE|TIMESTAMP)\\s*\\(\\s*'(?<parsed>" + NAME + ")'\\s*,\\s*'[^']*HH[^']*'\\s*\\)"
            + "|(?:\\b(?<typed>DATE|TIMESTAMP)\\s*|\\bN)?(?<quoted>(?:'[^']*+')++)|(?<bare>" + NAME + ")");
    private static final Pattern BEFORE_TIME =
            Pattern.compile("(?is)([<>=]|\\bbetween|\\band|\\bcast\\s*\\(|\\bconvert\\s*\\(\\s*date\\w*\\s*,)\\s*$");
    private static final Pattern STATEMENT_PART = Pattern.compile("(?s)" + COMMENT + "|'[^']*+'|\\\\;|.");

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

    String rewrite(String written) {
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
            return names.constant(bare).orElseGet(() -> bare(bare));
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
            if (isTime(name.group())
                    && !(name.group().equals(text)
                            && BEFORE_TIME.matcher(before).find())) {
                throw new Unconvertible("its SQL works on the text of the date " + name.group());
            }
            parts.add("'" + text.substring(end, name.start()) + "'");
            parts.add(bound(name.group()));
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
