package dev.pawl.connectors.cobol;

import com.google.common.base.CharMatcher;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.rows.Column;
import dev.pawl.spi.rows.DataType;
import java.math.BigInteger;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How an elementary item is stored, and the type of its column.
 *
 * @param scale the digits after the implied point; negative for zeros that are implied before it
 */
record Picture(Storage storage, int size, int digits, int scale, boolean signed, DataType type) {
    private static final int MOST_DIGITS = 38;
    private static final Pattern SYMBOL = Pattern.compile("(CR|DB|[^()])(?:\\((\\d{1,7})\\))?");
    /** Of the largest number in so many bytes. */
    private static final int[] BINARY_DIGITS = {0, 3, 5, 8, 10, 13, 15, 17, 20};

    enum Storage {
        TEXT,
        NATIONAL,
        ZONED,
        PACKED,
        UNSIGNED_PACKED,
        BINARY,
        NATIVE_BINARY,
        FLOATING
    }

    static Picture of(Item item, Layout layout, CodePage page) {
        if (item.usage.matches("COMP-[12]")) {
            requireByteOrder(item, layout, page);
            boolean single = item.usage.equals("COMP-1");
            return new Picture(
                    Storage.FLOATING,
                    single ? Float.BYTES : Double.BYTES,
                    0,
                    0,
                    true,
                    single && !page.ebcdic ? DataType.REAL : DataType.DOUBLE);
        }
        String symbols = expanded(item);
        if (item.usage.matches("COMP-[5X]") && symbols.matches("X{1,8}")) {
            return binary(item, symbols.length(), 0, false, layout, page);
        } else if (symbols.matches("N+") || (item.usage.equals("NATIONAL") && symbols.matches("9+"))) {
            return new Picture(Storage.NATIONAL, 2 * symbols.length(), 0, 0, false, DataType.TEXT);
        } else if (symbols.matches("S?(V?P*9+|9*V9*|9+P+V?)")
                && symbols.contains("9")
                && !item.usage.equals("NATIONAL")) {
            return number(item, symbols, layout, page);
        } else if (!item.usage.equals("DISPLAY") || !symbols.matches("[-+AXB0/9Z*$,.CRDVE£€]+")) {
            throw item.fault(
                    "has the picture " + item.picture + " in usage " + item.usage + ", which Pawl does not read");
        } else if (symbols.contains("V")) {
            throw item.fault("is edited and has an implied point, which Pawl does not read; describe it as PIC X");
        }
        return new Picture(Storage.TEXT, symbols.length(), 0, 0, false, DataType.TEXT);
    }

    /** Whether its bytes can be any, so that they may look like a line end. */
    boolean isBinary() {
        return storage != Storage.TEXT && storage != Storage.ZONED;
    }

    /** For a code or a date, whose first zeros count. */
    Picture asText() {
        return storage == Storage.ZONED && !signed && scale == 0
                ? new Picture(Storage.TEXT, size, 0, 0, false, DataType.TEXT)
                : this;
    }

    private static Picture number(Item item, String symbols, Layout layout, CodePage page) {
        boolean signed = symbols.startsWith("S");
        int digits = CharMatcher.is('9').countIn(symbols);
        int implied = CharMatcher.is('P').countIn(symbols);
        int scale = symbols.matches("S?V?P.*")
                ? implied + digits
                : implied > 0 ? -implied : symbols.contains("V") ? symbols.length() - symbols.indexOf('V') - 1 : 0;
        if (digits + implied > MOST_DIGITS) {
            throw item.fault("has more than the limit of " + MOST_DIGITS + " digits");
        }
        DataType type = type(digits, scale);
        return switch (item.usage) {
            case "DISPLAY" ->
                new Picture(Storage.ZONED, digits + (signed && item.signSeparate ? 1 : 0), digits, scale, signed, type);
            case "COMP-3", "PACKED-DECIMAL" -> new Picture(Storage.PACKED, digits / 2 + 1, digits, scale, signed, type);
            case "COMP-6" ->
                signed
                        ? new Picture(Storage.PACKED, digits / 2 + 1, digits, scale, true, type)
                        : new Picture(Storage.UNSIGNED_PACKED, (digits + 1) / 2, digits, scale, false, type);
            default -> binary(item, binarySize(item, digits, layout, page), scale, signed, layout, page);
        };
    }

    private static int binarySize(Item item, int digits, Layout layout, CodePage page) {
        if (digits > Column.LONG_DIGITS) {
            throw item.fault("is binary, and has more than the limit of 18 digits");
        } else if (item.usage.equals("COMP-X")) {
            return (BigInteger.TEN.pow(digits).bitLength() + Byte.SIZE - 1) / Byte.SIZE;
        } else if (digits > 2) {
            return digits <= 4 ? 2 : digits <= 9 ? 4 : 8;
        }
        return layout.get(Cobol.BINARY_SIZE)
                        .or(() -> page.ebcdic ? Optional.of("2-4-8") : Optional.empty())
                        .orElseThrow(() ->
                                item.fault("takes one byte or two, as its compiler had it; set binary-size: 1-2-4-8 for"
                                        + " GnuCOBOL, or binary-size: 2-4-8 for IBM's"))
                        .startsWith("1")
                ? 1
                : 2;
    }

    /** Programs may fill its bytes past the digits of its picture. */
    private static Picture binary(Item item, int size, int scale, boolean signed, Layout layout, CodePage page) {
        boolean own = item.usage.equals("COMP-5") && size > 1;
        if (own) {
            requireByteOrder(item, layout, page);
        }
        DataType type = scale == 0 && signed && size == Long.BYTES ? DataType.BIGINT : type(BINARY_DIGITS[size], scale);
        return new Picture(
                own ? Storage.NATIVE_BINARY : Storage.BINARY, size, BINARY_DIGITS[size], scale, signed, type);
    }

    private static void requireByteOrder(Item item, Layout layout, CodePage page) {
        if (!page.ebcdic && layout.get(Cobol.BYTE_ORDER).isEmpty()) {
            throw item.fault("is stored as its writer's processor has it; set byte-order: little for x86 and ARM,"
                    + " or byte-order: big for AIX and Solaris. For a mainframe's file, set its encoding");
        }
    }

    private static DataType type(int digits, int scale) {
        int whole = digits - Math.min(scale, 0);
        return scale > 0 || whole > Column.LONG_DIGITS
                ? DataType.decimal(Math.max(whole, scale), Math.max(scale, 0))
                : whole > 9 ? DataType.BIGINT : DataType.INTEGER;
    }

    private static String expanded(Item item) {
        StringBuilder symbols = new StringBuilder();
        Matcher symbol = SYMBOL.matcher(item.picture);
        do {
            if (!symbol.lookingAt() || symbols.length() > RecordPlan.MOST_BYTES) {
                throw item.fault(
                        item.picture.isEmpty()
                                ? "has no picture, and no items below it"
                                : "has the picture " + item.picture + ", which cannot be read");
            }
            symbols.append(symbol.group(1).repeat(symbol.group(2) == null ? 1 : Integer.parseInt(symbol.group(2))));
            symbol.region(symbol.end(), item.picture.length());
        } while (symbol.regionStart() < item.picture.length());
        return symbols.toString();
    }
}
