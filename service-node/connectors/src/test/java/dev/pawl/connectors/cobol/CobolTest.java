package dev.pawl.connectors.cobol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.spi.Options;
import dev.pawl.spi.SessionException;
import dev.pawl.spi.contract.FormatTrial;
import dev.pawl.spi.contract.TrialHost;
import dev.pawl.spi.format.DeclaredColumn;
import dev.pawl.spi.format.Layout;
import dev.pawl.spi.rows.Field;
import dev.pawl.spi.text.TextLayout;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A mainframe's records, byte by byte. */
class CobolTest {
    private static final Options EBCDIC = Options.NONE.with(TextLayout.ENCODING, Charset.forName("IBM037"));
    private static final String KINDS = """
            01 REC.
               05 KIND PIC X.
                  88 IS-DETAIL VALUE 'D'.
               05 HEAD. 10 TITLE PIC X(3).
               05 BODY REDEFINES HEAD. 10 AMOUNT PIC S9(3)V99 COMP-3.
            """;

    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            PIC X(4)                         | C1514040         | Aé
            PIC X(2)                         | 0000             |
            PIC 9(3)                         | 40F1F2           | 12
            PIC S9(2)V9                      | F1F2D3           | -12.3
            PIC S99 SIGN LEADING             | D1F2             | -12
            PIC S99 TRAILING SEPARATE        | F1F260           | -12
            PIC S99 SIGN IS LEADING SEPARATE | 4EF1F2           | 12
            PIC 99PP                         | F1F2             | 1200
            PIC SVPP99                       | F1C2             | 0.0012
            PIC S9(4)V99 COMP-3              | 0123456D         | -1234.56
            PIC 9(3) USAGE PACKED-DECIMAL    | 123F             | 123
            PIC S9(3) COMP-3                 | 4040             |
            PIC S9(19)V99 COMPUTATIONAL-3    | 123456789012345678901D | -1234567890123456789.01
            PIC S9(2) COMP                   | FFFE             | -2
            PIC 9(4) BINARY                  | FFFE             | 65534
            PIC S9(7)V99 COMP-4              | 00003039         | 123.45
            PIC 9(18) COMP-5                 | FFFFFFFFFFFFFFFF | 18446744073709551615
            COMP-1                           | C276A000         | -118.625
            COMP-2                           | 4080000000000000 | 0.5
            PIC ZZ9.99-                      | 4040F14BF5F060   | '  1.50-'
            PIC N(2)                         | 65E50020         | 日
            """)
    void itemGivesItsValue(String clauses, String hex, String value) throws IOException {
        assertThat(read(
                                "01 R.\n 05 V " + clauses + ".\n",
                                EBCDIC.with(Cobol.RECORD_FORMAT, Cobol.RecordFormat.VARIABLE),
                                described(hex))
                        .rows())
                .containsExactly(Arrays.asList(value));
    }

    @ParameterizedTest
    @CsvSource({
        "S9(3) COMP-3, 1A3C, digit A",
        "S9(3) COMP-3, 1234, no sign",
        "9(3) COMP-3, 123D, negative",
        "S99 COMP-3, 123C, more packed digits",
        "99, F140, zoned",
        "99, F1C1, zoned"
    })
    void badNumberIsARejectWithItsRecordAndOffset(String picture, String hex, String reason) throws IOException {
        FormatTrial.Reading reading =
                read("01 R.\n 05 K PIC X.\n 05 V PIC " + picture + ".\n", EBCDIC, "C10000C2" + hex);
        assertThat(reading.rows()).hasSize(1);
        assertThat(reading.rejects()).singleElement().asString().contains("record 2, offset 4", hex, reason);
    }

    @Test
    void dateOfZerosIsNull() throws IOException {
        Layout layout = new Layout(
                "cobol",
                List.of(new DeclaredColumn("day", "date", Options.NONE)),
                Options.NONE.with(Cobol.COPYBOOK, "01 DAY PIC 9(8).\n"));
        assertThat(new FormatTrial(new Cobol(), new TrialHost(directory), "extract", layout)
                        .read("2027013100000000".getBytes(StandardCharsets.UTF_8))
                        .rows())
                .map(row -> row.get(0))
                .containsExactly("2027-01-31", null);
    }

    @Test
    void tablesSlideWhatFollowsThem() throws IOException {
        String copybook = """
                000100 01  R.                                                           ORDER001
                000200*    A COMMENT. WITH 'QUOTES
                000300     05  N            PIC 9.
                000400     05  LINE-ITEM OCCURS 0 TO 2 TIMES DEPENDING ON N
                000500                      INDEXED BY I.
                000600         10  QTY      PIC 9 OCCURS 2.
                000700         10  FILLER   PIC X VALUE 'A. B'.
                000800     05  BILL. 10 CITY PIC X.
                000900     05  SHIP. 10 CITY PIC X.
                """;
        String records =
                described("F1F1F240C1C2") + described("F0C3C4") + described("F3F1F240C1C2") + described("F0C3C4C5");
        for (String file : List.of(records, described(records))) {
            FormatTrial.Reading reading =
                    read(copybook, EBCDIC.with(Cobol.RECORD_FORMAT, Cobol.RecordFormat.VARIABLE), file);
            assertThat(Field.names(reading.fields()))
                    .containsExactly("N", "QTY_1_1", "QTY_1_2", "QTY_2_1", "QTY_2_2", "BILL_CITY", "SHIP_CITY");
            assertThat(reading.rows())
                    .map(Object::toString)
                    .containsExactly("[1, 1, 2, null, null, A, B]", "[0, null, null, null, null, C, D]");
            assertThat(String.join("\n", reading.rejects()))
                    .contains("occurs 0 to 2 times", "the copybook describes 3");
        }
    }

    @Test
    void sharedBytesAreReadWhereTheyFitOrWhereAConditionSays() throws IOException {
        String file = "C8C1C2C3" + "C400123C" + "C4001A3C";
        FormatTrial.Reading fitting = read(KINDS, EBCDIC, file);
        assertThat(fitting.rows()).map(Object::toString).containsExactly("[H, ABC, null]", "[D, null, 1.23]");
        assertThat(fitting.rejects()).singleElement().asString().contains("record 3", "digit A");

        FormatTrial.Reading told = read(
                KINDS,
                EBCDIC.with(Cobol.REDEFINES, Map.of("HEAD", "KIND = H", "BODY", "KIND = D, E")),
                file + "C4C1C2C3" + "E7C1C2C3");
        assertThat(told.rows()).isEqualTo(fitting.rows());
        assertThat(told.rejects()).hasSize(3).last().asString().contains("none of HEAD, BODY");
    }

    @ParameterizedTest
    @CsvSource({
        "C1C2C3C4C5, cut short",
        "C1C215C3C415, record-format: lines",
        "41424344, ASCII",
        "00060000C1C200060000C1C2, record-format: variable",
        "'', allow-empty"
    })
    void fileOfAnotherFormIsRefused(String hex, String advice) {
        assertThatThrownBy(() -> read("01 R.\n 05 V PIC XX.\n", EBCDIC, hex))
                .isInstanceOf(SessionException.class)
                .hasMessageContaining(advice);
    }

    @Test
    void numbersOfAnySizeSurviveEachStorage() throws IOException {
        Random random = new Random(7);
        for (int round = 0; round < 300; round++) {
            String digits = random.ints(1 + random.nextInt(31), 0, 10)
                    .mapToObj(Integer::toString)
                    .collect(Collectors.joining());
            int scale = random.nextInt(digits.length());
            String sign = random.nextBoolean() ? "D" : "C";
            String picture = "S9(" + (digits.length() - scale) + ")V" + "9".repeat(scale);
            String zoned = digits.replaceAll("\\d", "F$0").replaceFirst("F(\\d)$", sign + "$1");
            String value =
                    new BigDecimal(new BigInteger((sign.equals("D") ? "-" : "") + digits), scale).toPlainString();
            assertThat(read(
                                    "01 R.\n 05 Z PIC %s.\n 05 P PIC %1$s COMP-3.\n".formatted(picture),
                                    EBCDIC,
                                    zoned + "0".repeat(1 - digits.length() % 2) + digits + sign)
                            .rows())
                    .as(picture)
                    .containsExactly(List.of(value, value));
        }
    }

    @Test
    void damagedCopybookIsRefusedAsTheUsersFault() throws IOException {
        Random random = new Random(7);
        int refused = 0;
        for (int round = 0; round < 500; round++) {
            StringBuilder damaged = new StringBuilder(KINDS);
            int at = random.nextInt(KINDS.length());
            damaged.replace(at, at + random.nextInt(3), "" + KINDS.charAt(random.nextInt(KINDS.length())));
            try {
                read(damaged.toString(), EBCDIC, "C8C1C2C3");
            } catch (SessionException e) {
                refused++;
            }
        }
        assertThat(refused).isBetween(100, 490);
    }

    private static String described(String hex) {
        return "%04X0000".formatted(hex.length() / 2 + 4) + hex;
    }

    private FormatTrial.Reading read(String copybook, Options options, String hex) throws IOException {
        return new FormatTrial(
                        new Cobol(),
                        new TrialHost(directory),
                        "extract",
                        new Layout("cobol", List.of(), options.with(Cobol.COPYBOOK, copybook)))
                .read(HexFormat.of().parseHex(hex));
    }
}
