package dev.pawl.session.context;

import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a value comes to for those who expect it to be pasted into SQL, as PowerCenter does. */
final class PastedText {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("MM/dd/uuuu HH:mm:ss");
    private static final Pattern QUOTES = Pattern.compile("''|'\\s*,\\s*N?'|'");

    private static final Pattern LIST_START =
            Pattern.compile("(?i)\\bIN\\s*\\((?:(?:'[^']*+'|QUOTED\\([$\\w]++\\)|[^(),'])++,)*+\\s*$");

    private PastedText() {}

    static String of(Value value) {
        return value.type().isTime() && !value.isNull() ? TIME.format(value.asTime()) : value.asText();
    }

    /**
     * The texts that a database would read if the value stood between quotes: a doubled quote is one, and {@code ','}
     * starts another text.
     */
    static List<Value> betweenQuotes(String name, Value value, boolean inList) {
        String text = of(value);
        List<StringBuilder> texts = new ArrayList<>(List.of(new StringBuilder()));
        int single = 0;
        int end = 0;
        for (Matcher quote = QUOTES.matcher(text); quote.find(); end = quote.end()) {
            StringBuilder last = texts.get(texts.size() - 1).append(text, end, quote.start());
            if (quote.group().contains(",")) {
                texts.add(new StringBuilder());
            } else {
                last.append('\'');
            }
            if (quote.group().length() == 1 && ++single > 1) {
                throw new ExpressionException("$$" + name
                        + " stands between quotes in SQL, and its value has quotes that would make the rest of"
                        + " it SQL. Double a quote that is part of the text; to give SQL, make it a parameter"
                        + " of type sql");
            }
        }
        texts.get(texts.size() - 1).append(text, end, text.length());
        if (texts.size() > 1 && !inList) {
            throw new ExpressionException("$$" + name
                    + " holds a list of texts, and stands where SQL takes only one; a list belongs in IN (...)");
        }
        return value.isNull()
                ? List.of(Value.NULL)
                : texts.stream().map(each -> Value.of(each.toString())).toList();
    }

    static boolean isInList(String sql, MatchResult part) {
        return LIST_START.matcher(sql).region(0, part.start()).find()
                && sql.substring(part.end()).matches("(?s)\\s*[,)].*");
    }

    /** As in {@code sales_$$YEAR}, where no placeholder can stand. */
    static boolean endsName(String sql, int at, Value value) {
        return at > 0
                && (Character.isLetterOrDigit(sql.charAt(at - 1)) || sql.charAt(at - 1) == '_')
                && value.type().isNumber()
                && value.asText().matches("\\d+");
    }
}
