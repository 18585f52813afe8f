package dev.pawl.connectors.cobol;

import com.google.common.base.CharMatcher;
import dev.pawl.spi.rows.BadValue;
import dev.pawl.spi.rows.Column;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;

/** Reads the values of one elementary item. A number that is all blanks or low values is NULL, unless it is binary. */
record ItemReader(
        Picture picture, CodePage page, boolean signLeads, boolean signSeparate, boolean littleEndian, byte nullMark) {
    private static final String POSITIVE = "{ABCDEFGHI";
    private static final String NEGATIVE = "}JKLMNOPQR";
    private static final int MINUS = 0x10;

    /**
     * @param strict whether a text must be free of control characters
     * @throws BadValue if the bytes are no such value
     */
    void read(byte[] bytes, int start, boolean strict, Column into) {
        switch (picture.storage()) {
            case TEXT -> page.read(bytes, start, picture.size(), strict, into);
            case NATIONAL -> national(bytes, start, into);
            case ZONED, PACKED, UNSIGNED_PACKED -> marked(bytes, start, into);
            case BINARY, NATIVE_BINARY -> binary(bits(bytes, start), into);
            case FLOATING -> into.addFloating(floating(bits(bytes, start)));
        }
    }

    private void national(byte[] bytes, int start, Column into) {
        String text = CharMatcher.anyOf(" \0")
                .trimTrailingFrom(new String(bytes, start, picture.size(), StandardCharsets.UTF_16BE));
        if (text.indexOf('\uFFFD') >= 0) {
            throw new BadValue("is not UTF-16 text");
        } else if (text.isEmpty() || page.isUnset(bytes, start, picture.size())) {
            into.addNull();
        } else {
            into.addText(text);
        }
    }

    /** A number wins over the mark, since a packed 5 is an EBCDIC asterisk. */
    private void marked(byte[] bytes, int start, Column into) {
        try {
            decimal(bytes, start, into);
        } catch (BadValue e) {
            if (bytes[start] != nullMark
                    || !(CodePage.isAll(bytes, start, picture.size(), nullMark)
                            || CodePage.isAll(bytes, start + 1, picture.size() - 1, page.blank))) {
                throw e;
            }
            into.addNull();
        }
    }

    private void decimal(byte[] bytes, int start, Column into) {
        if (picture.storage() != Picture.Storage.UNSIGNED_PACKED && page.isUnset(bytes, start, picture.size())) {
            into.addNull();
            return;
        }
        boolean zoned = picture.storage() == Picture.Storage.ZONED;
        boolean negative = zoned ? isZonedNegative(bytes, start) : isPackedNegative(bytes, start);
        long low = 0;
        BigInteger high = BigInteger.ZERO;
        for (int at = 0; at < picture.digits(); at++) {
            low = low * 10 + (zoned ? zonedDigit(bytes, start, at) : packedDigit(bytes, start, at));
            if (picture.digits() > Column.LONG_DIGITS) {
                high = high.multiply(BigInteger.TEN).add(BigInteger.valueOf(low));
                low = 0;
            }
        }
        if (picture.digits() > Column.LONG_DIGITS) {
            into.addDecimal(new BigDecimal(negative ? high.negate() : high, picture.scale()));
        } else {
            into.addScaled(negative ? -low : low, picture.scale());
        }
    }

    private boolean isPackedNegative(byte[] bytes, int start) {
        boolean hasSign = picture.storage() == Picture.Storage.PACKED;
        if ((picture.digits() % 2 == 0) == hasSign && (bytes[start] & 0xF0) != 0) {
            throw new BadValue("has more packed digits than its picture");
        }
        int sign = hasSign ? bytes[start + picture.size() - 1] & 0x0F : 0x0F;
        boolean negative = sign == 0x0D || sign == 0x0B;
        if (sign < 0x0A || (negative && !picture.signed())) {
            throw new BadValue(
                    negative
                            ? "is negative, and its picture has no sign"
                            : "is not a packed number: it ends in no sign");
        }
        return negative;
    }

    private int packedDigit(byte[] bytes, int start, int position) {
        int half = 2 * picture.size()
                - picture.digits()
                - (picture.storage() == Picture.Storage.PACKED ? 1 : 0)
                + position;
        int digit = bytes[start + half / 2] >> (half % 2 == 0 ? 4 : 0) & 0x0F;
        if (digit > 9) {
            throw new BadValue("is not a packed number: it has the digit %X".formatted(digit));
        }
        return digit;
    }

    private boolean isZonedNegative(byte[] bytes, int start) {
        int sign = bytes[signLeads ? start : start + picture.size() - 1] & 0xFF;
        if (!picture.signed() || !signSeparate) {
            return picture.signed() && (punched(sign) & MINUS) != 0;
        }
        boolean negative = sign == (page.ebcdic ? 0x60 : '-');
        if (!negative && sign != (page.ebcdic ? 0x4E : '+') && sign != page.blank) {
            throw notZoned();
        }
        return negative;
    }

    private int zonedDigit(byte[] bytes, int start, int position) {
        int first = start + (picture.signed() && signSeparate && signLeads ? 1 : 0);
        int stored = bytes[first + position] & 0xFF;
        int digit = stored - (page.ebcdic ? 0xF0 : '0');
        if (digit >= 0 && digit <= 9) {
            return digit;
        } else if (picture.signed() && !signSeparate && position == (signLeads ? 0 : picture.digits() - 1)) {
            return punched(stored) & ~MINUS;
        } else if (position < picture.digits() - 1 && CodePage.isAll(bytes, first, position + 1, page.blank)) {
            return 0;
        }
        throw notZoned();
    }

    /**
     * A digit that carries the sign. Outside EBCDIC it is p to y if negative, or else what a transfer made of EBCDIC's.
     */
    private int punched(int stored) {
        int zone = stored >> 4;
        int digit = stored & 0x0F;
        if (digit <= 9 && (page.ebcdic ? zone == 0xC || zone == 0xD || zone == 0xF : zone == 3 || zone == 7)) {
            return zone == 0xD || zone == 7 ? digit | MINUS : digit;
        } else if (!page.ebcdic && POSITIVE.indexOf(stored) >= 0) {
            return POSITIVE.indexOf(stored);
        } else if (!page.ebcdic && NEGATIVE.indexOf(stored) >= 0) {
            return NEGATIVE.indexOf(stored) | MINUS;
        }
        throw notZoned();
    }

    private BadValue notZoned() {
        return new BadValue("is not a zoned number in " + page.charset
                + (page.ebcdic ? "" : "; for a mainframe's file, set encoding, such as IBM037"));
    }

    private long bits(byte[] bytes, int start) {
        boolean reversed = littleEndian && picture.storage() != Picture.Storage.BINARY;
        long bits = 0;
        for (int at = 0; at < picture.size(); at++) {
            bits = bits << Byte.SIZE | (bytes[start + (reversed ? picture.size() - 1 - at : at)] & 0xFF);
        }
        return bits;
    }

    private void binary(long bits, Column into) {
        int unused = Long.SIZE - Byte.SIZE * picture.size();
        if (picture.signed() || bits >= 0) {
            into.addScaled(picture.signed() ? bits << unused >> unused : bits, picture.scale());
        } else {
            into.addDecimal(new BigDecimal(new BigInteger(Long.toUnsignedString(bits)), picture.scale()));
        }
    }

    /** A mainframe's has a sign, a power of 16 above 64, and a fraction. */
    private double floating(long bits) {
        if (!page.ebcdic) {
            return picture.size() == Float.BYTES ? Float.intBitsToFloat((int) bits) : Double.longBitsToDouble(bits);
        }
        int fractionBits = Byte.SIZE * (picture.size() - 1);
        double magnitude = Math.scalb(
                (double) (bits & ((1L << fractionBits) - 1)),
                4 * ((int) (bits >> fractionBits & 0x7F) - 64) - fractionBits);
        return (bits >> fractionBits & 0x80) == 0 ? magnitude : -magnitude;
    }
}
