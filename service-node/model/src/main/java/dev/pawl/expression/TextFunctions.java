package dev.pawl.expression;

import dev.pawl.spi.rows.ExpressionException;
import dev.pawl.spi.rows.Value;
import dev.pawl.spi.rows.ValueType;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Functions of strings. Positions and lengths count characters, from 1. */
final class TextFunctions {
    private static final Pattern WORD = Pattern.compile("([\\p{L}\\p{N}])([\\p{L}\\p{N}]*)");

    private TextFunctions() {}

    static Value apply(Operation operation, Arguments given) {
        boolean isNull = switch (operation) {
            case CONCAT -> given.get(0).isNull() && given.get(1).isNull();
            case REPLACECHR, REPLACESTR -> given.get(1).isNull();
            case INDEXOF -> given.get(0).isNull();
            default -> given.anyNull();
        };
        if (isNull) {
            return Value.NULL;
        }
        String text = given.text(0);
        return switch (operation) {
            case CONCAT -> Value.of(text + given.text(1));
            case TO_CHAR ->
                Value.of(
                        given.has(1) && given.get(0).type().isTime()
                                ? DateFormat.of(given.text(1)).format(given.time(0))
                                : text);
            case LENGTH -> Value.of(length(text));
            case UPPER -> Value.of(text.toUpperCase(Locale.ROOT));
            case LOWER -> Value.of(text.toLowerCase(Locale.ROOT));
            case INITCAP ->
                Value.of(WORD.matcher(text)
                        .replaceAll(word -> word.group(1).toUpperCase(Locale.ROOT)
                                + word.group(2).toLowerCase(Locale.ROOT)));
            case REVERSE -> Value.of(new StringBuilder(text).reverse().toString());
            case SUBSTR -> Value.of(substring(text, given.integer(1), given.integer(2, Integer.MAX_VALUE)));
            case INSTR -> Value.of(position(text, given.text(1), given.integer(2, 1), given.integer(3, 1)));
            case LTRIM -> Value.of(trimStart(text, given.text(1, " ")));
            case RTRIM ->
                Value.of(text.substring(
                        0,
                        trimStart(new StringBuilder(text).reverse().toString(), given.text(1, " "))
                                .length()));
            case LPAD, RPAD -> pad(text, given.integer(1), given.text(2, " "), operation == Operation.LPAD);
            case REPLACECHR ->
                replace(
                        given,
                        given.text(2).codePoints().mapToObj(Character::toString),
                        substring(given.text(3), 1, 1));
            case REPLACESTR ->
                replace(
                        given,
                        IntStream.range(2, given.all().size() - 1).mapToObj(given::text),
                        given.text(given.all().size() - 1));
            case CHR -> character(given.integer(0));
            case ASCII, CHRCODE -> text.isEmpty() ? Value.NULL : Value.of(text.codePointAt(0));
            case IS_SPACES -> Value.of(text.matches("\\s+"));
            case REG_MATCH, REG_EXTRACT, REG_REPLACE -> search(operation, given);
            case INDEXOF -> Value.of(indexOf(given));
            case MD5 -> Value.of(md5(text));
            default -> throw new IllegalArgumentException(operation.name());
        };
    }

    static Pattern pattern(String text) {
        try {
            return Pattern.compile(text);
        } catch (PatternSyntaxException e) {
            throw new ExpressionException("'" + text + "' is no regular expression: " + e.getDescription());
        }
    }

    private static int indexOf(Arguments given) {
        int last = given.all().size() - 1;
        boolean flagged =
                Operation.INDEXOF.endsWithCaseFlag(true, given.get(last).type().isNumber());
        boolean exact = !flagged || given.get(last).isTrue();
        return IntStream.range(1, flagged ? last : last + 1)
                .filter(i -> !given.get(i).isNull()
                        && (exact
                                ? given.text(i).equals(given.text(0))
                                : given.text(i).equalsIgnoreCase(given.text(0))))
                .findFirst()
                .orElse(0);
    }

    private static int length(String text) {
        return text.codePointCount(0, text.length());
    }

    private static String substring(String text, int start, int count) {
        int length = length(text);
        int from = Math.min(length, Math.max(0, start < 0 ? length + start : start - 1));
        int to = from + Math.max(0, Math.min(count, length - from));
        return text.substring(text.offsetByCodePoints(0, from), text.offsetByCodePoints(0, to));
    }

    private static int position(String text, String search, int start, int occurrence) {
        int from = start < 0 ? length(text) + start : Math.max(0, start - 1);
        if (from < 0 || from >= length(text) || search.isEmpty() || occurrence < 1) {
            return 0;
        }
        int step = start < 0 ? -1 : 1;
        int at = text.offsetByCodePoints(0, from) - step;
        for (int found = 0; found < occurrence; found++) {
            at = start < 0 ? text.lastIndexOf(search, at + step) : text.indexOf(search, at + step);
            if (at < 0) {
                return 0;
            }
        }
        return text.codePointCount(0, at) + 1;
    }

    private static String trimStart(String text, String set) {
        return text.substring(text.codePoints()
                .takeWhile(each -> set.indexOf(each) >= 0)
                .map(Character::charCount)
                .sum());
    }

    private static Value pad(String text, int width, String filler, boolean left) {
        if (width < 0) {
            return Value.NULL;
        }
        int missing = Math.min(width, Value.MAX_TEXT_LENGTH + 1) - length(text);
        if (missing <= 0 || filler.isEmpty()) {
            return Value.of(substring(text, 1, width));
        }
        String padding = substring(filler.repeat(missing / length(filler) + 1), 1, missing);
        return Value.of(left ? padding + text : text + padding);
    }

    private static Value replace(Arguments given, Stream<String> olds, String replacement) {
        String any = olds.filter(old -> !old.isEmpty()).map(Pattern::quote).collect(Collectors.joining("|"));
        int flags = given.get(0).isTrue() ? 0 : Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE;
        return any.isEmpty()
                ? Value.of(given.text(1))
                : replaceAll(Pattern.compile(any, flags).matcher(given.text(1)), Matcher.quoteReplacement(replacement));
    }

    private static Value replaceAll(Matcher matcher, String replacement) {
        StringBuilder result = new StringBuilder();
        while (result.length() <= Value.MAX_TEXT_LENGTH && matcher.find()) {
            matcher.appendReplacement(result, replacement);
        }
        return Value.of(matcher.appendTail(result).toString());
    }

    private static Value character(int code) {
        if (!Character.isValidCodePoint(code)) {
            throw new ExpressionException("CHR: no character has the code " + code);
        }
        return Value.of(Character.toString(code));
    }

    private static Value search(Operation operation, Arguments given) {
        Matcher matcher = pattern(given.text(1)).matcher(new Rationed(given.text(0)));
        try {
            if (operation == Operation.REG_REPLACE) {
                return replaceAll(matcher, given.text(2));
            }
            if (operation == Operation.REG_MATCH) {
                return Value.of(matcher.matches());
            }
            return ValueType.STRING.parse(matcher.matches() ? matcher.group(given.integer(2, 1)) : null);
        } catch (IndexOutOfBoundsException | IllegalArgumentException e) {
            throw new ExpressionException(operation + " names a group that its pattern does not have");
        } catch (StackOverflowError e) {
            // Java's matcher recurses on a repeated group, once for each repeat.
            throw Rationed.exhausted();
        }
    }

    private static String md5(String text) {
        try {
            return HexFormat.of()
                    .formatHex(MessageDigest.getInstance("MD5").digest(text.getBytes(StandardCharsets.UTF_8)));
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }

    /**
     * Text that can be read only so often. Expressions run on the master's one thread, which no pattern may hold up.
     */
    private static final class Rationed implements CharSequence {
        private final String text;
        private int readsLeft = 5_000_000;

        Rationed(String text) {
            this.text = text;
        }

        static ExpressionException exhausted() {
            return new ExpressionException("the regular expression takes too many steps; simplify its repeats");
        }

        @Override
        public char charAt(int index) {
            if (--readsLeft < 0) {
                throw exhausted();
            }
            return text.charAt(index);
        }

        @Override
        public int length() {
            return text.length();
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return text.subSequence(start, end);
        }

        @Override
        public String toString() {
            return text;
        }
    }
}
