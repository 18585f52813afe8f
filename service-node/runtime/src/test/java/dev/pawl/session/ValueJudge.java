package dev.pawl.session;

import dev.pawl.session.StoredType.Store;
import dev.pawl.session.ValueTable.Reading;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** Says whether what a target shows is the value that a source showed. */
record ValueJudge(ValueCase tried, ValueTable source, ValueTable target) {
    /** Either is null for NULL. */
    boolean isSame(Reading given, Reading found) {
        StoredType type = target.type();
        boolean fixed = type.store() == Store.FIXED;
        if (given == null || (given.text().isBlank() && (fixed || !holdsText(type.family())))) {
            return found == null
                    || (found.text().isBlank() && (fixed || given != null))
                    || type.declared().contains("AUTO_INCREMENT");
        }
        if (found == null) {
            return false;
        }
        String text = fixed ? found.text().strip() : found.text();
        String offered = fixed ? given.text().strip() : given.text();
        ValueFamily family = type.store() == Store.PARQUET ? ValueFamily.TEXT : type.family();
        if (family == ValueFamily.BYTES && !given.family().isText() && given.family() != family) {
            text = new String(HexFormat.of().parseHex(text.substring(2)), StandardCharsets.UTF_8);
            family = ValueFamily.TEXT;
        }
        if (family == ValueFamily.PADDED) {
            text = (String) family.meaning(text);
            offered = (String) family.meaning(offered);
        }
        // A text column holds the value in some spelling, so it is the source's type that says what that means.
        ValueFamily deciding = family.isText() ? given.family() : family;
        if (deciding == ValueFamily.NATIVE) {
            ValueTable owner = family.isText() ? source : target;
            // Such a type may hold a number or a date as a word, in any spelling.
            boolean sameWord =
                    given.family().meaning(offered).equals(given.family().meaning(text.replace("'", "")));
            return offered.equals(text)
                    || (sameWord && !given.family().isText() && given.family() != ValueFamily.NATIVE)
                    || owner.widened(offered).equals(owner.widened(text));
        }
        // The smallest float has two usual spellings, 1E-45 and 1.4E-45.
        boolean smallest = given.family() == ValueFamily.SINGLE
                && Stream.of(offered, text)
                        .map(ValueFamily.SINGLE::meaning)
                        .allMatch(Float.valueOf(Float.MIN_VALUE)::equals);
        return smallest || meanings(given.family(), offered, deciding).contains(deciding.meaning(text));
    }

    /** Digits may be bits or a number where they have no type that says which. */
    private List<Object> meanings(ValueFamily from, String text, ValueFamily to) {
        Object bits = ValueFamily.BITS.meaning(text);
        boolean numeric = List.of(ValueFamily.NUMBER, ValueFamily.SINGLE, ValueFamily.DOUBLE)
                .contains(to);
        if (from == ValueFamily.BITS && numeric && !tried.has(ValueCase.Twist.MAPPED)) {
            return List.of(to.meaning(bits.toString()));
        }
        if (to == ValueFamily.BITS && from != to) {
            return from.isText()
                    ? List.of(bits, ValueFamily.NUMBER.meaning(text))
                    : List.of(ValueFamily.NUMBER.meaning(text), tried.source().store() == Store.SQLITE ? bits : "");
        }
        if (target.type().declared().equals("bit(" + text.length() + ")")) {
            return List.of(bits, to.meaning(text));
        }
        return List.of(to.meaning(
                from == ValueFamily.BOOLEAN && numeric ? from.meaning(text).toString() : text));
    }

    private static boolean holdsText(ValueFamily family) {
        return family.isText() || family == ValueFamily.BYTES || family == ValueFamily.MEMBERS;
    }
}
