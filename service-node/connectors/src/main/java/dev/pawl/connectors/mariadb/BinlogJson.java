package dev.pawl.connectors.mariadb;

import static dev.pawl.connectors.mariadb.BinlogEvent.bytes;
import static dev.pawl.connectors.mariadb.BinlogEvent.little;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Base64;
import java.util.List;

/** Spells MySQL's binary JSON as the server does, to the character. The server nests it at most 100 deep. */
final class BinlogJson {
    private static final int LITERAL = 4;
    private static final int MOST_PLAIN_DIGITS = 15;

    private final StringBuilder text = new StringBuilder();

    private BinlogJson() {}

    static String spell(byte[] stored) {
        if (stored.length == 0) {
            return "null";
        }
        BinlogJson json = new BinlogJson();
        json.value(stored[0], from(ByteBuffer.wrap(stored), 1));
        return json.text.toString();
    }

    private void value(int type, ByteBuffer in) {
        switch (type) {
            case 0, 1, 2, 3 -> container(type < 2, type % 2 == 0 ? 2 : 4, in);
            case LITERAL -> text.append(List.of("null", "true", "false").get(in.get()));
            case 5 -> text.append(in.getShort());
            case 6 -> text.append(little(in, 2));
            case 7 -> text.append(in.getInt());
            case 8 -> text.append(little(in, 4));
            case 9 -> text.append(in.getLong());
            case 10 -> text.append(Long.toUnsignedString(in.getLong()));
            case 11 -> text.append(number(in.getDouble()));
            case 12 -> string(counted(in));
            case 15 -> text.append(opaque(in.get() & 0xff, counted(in)));
            default -> throw new IllegalArgumentException("a JSON value of the type " + type);
        }
    }

    /** A count and a size, the keys' places, and each value's type with its place or, if that fits, itself. */
    private void container(boolean object, int width, ByteBuffer in) {
        int count = (int) little(in, width);
        ByteBuffer keys = from(in, 2 * width);
        ByteBuffer entries = from(in, 2 * width + (object ? count * (width + 2) : 0));
        text.append(object ? '{' : '[');
        for (int at = 0; at < count; at++) {
            text.append(at == 0 ? "" : ", ");
            if (object) {
                string(bytes(from(in, (int) little(keys, width)), (int) little(keys, 2)));
                text.append(": ");
            }
            int type = entries.get();
            ByteBuffer entry = BinlogEvent.wrap(bytes(entries, width));
            boolean inline = type >= LITERAL && type <= (width == 2 ? 6 : 8);
            value(type, inline ? entry : from(in, (int) little(entry, width)));
        }
        text.append(object ? '}' : ']');
    }

    private void string(byte[] bytes) {
        text.append('"');
        new String(bytes, UTF_8).chars().forEach(character -> {
            int escape = "\"\\\b\f\n\r\t".indexOf(character);
            if (escape >= 0) {
                text.append('\\').append("\"\\bfnrt".charAt(escape));
            } else if (character < ' ') {
                text.append("\\u%04x".formatted(character));
            } else {
                text.append((char) character);
            }
        });
        text.append('"');
    }

    /** The fewest digits that give the number back. */
    private static String number(double number) {
        if (number == 0) {
            return Double.toString(number);
        }
        BigDecimal exact = new BigDecimal(Math.abs(number));
        BigDecimal shortest = BigDecimal.ZERO;
        for (int digits = 1; shortest.doubleValue() != Math.abs(number); digits++) {
            shortest = exact.round(new MathContext(digits, RoundingMode.HALF_EVEN));
        }
        String digits = shortest.unscaledValue().toString();
        int point = digits.length() - shortest.scale();
        String sign = number < 0 ? "-" : "";
        if (point > -MOST_PLAIN_DIGITS && (point <= MOST_PLAIN_DIGITS || digits.length() > point)) {
            return sign + shortest.toPlainString() + (shortest.scale() > 0 ? "" : ".0");
        }
        return sign + digits.charAt(0) + (digits.length() > 1 ? "." + digits.substring(1) : "") + "e" + (point - 1);
    }

    /** A value of one of SQL's types. */
    private static String opaque(int type, byte[] stored) {
        ByteBuffer in = BinlogEvent.wrap(stored);
        return switch (type) {
            case BinlogValues.DECIMAL -> BinlogValues.decimal(from(in, 2), stored[0], stored[1]);
            case BinlogValues.DATE -> '"' + BinlogValues.dateTime(in.getLong()).substring(0, 10) + '"';
            case BinlogValues.OLD_TIME -> '"' + BinlogValues.time(in.getLong()) + '"';
            case BinlogValues.OLD_DATETIME, BinlogValues.OLD_TIMESTAMP ->
                '"' + BinlogValues.dateTime(in.getLong()) + '"';
            default ->
                "\"base64:type" + type + ":"
                        + Base64.getMimeEncoder().encodeToString(stored).replace("\r\n", "\\n") + '"';
        };
    }

    /** The length comes first, seven bits to a byte. */
    private static byte[] counted(ByteBuffer in) {
        int length = 0;
        for (int shift = 0; ; shift += 7) {
            byte part = in.get();
            length |= (part & 0x7f) << shift;
            if (part >= 0) {
                return bytes(in, length);
            }
        }
    }

    private static ByteBuffer from(ByteBuffer whole, int offset) {
        return whole.slice(offset, whole.limit() - offset).order(ByteOrder.LITTLE_ENDIAN);
    }
}
