package dev.pawl.spi.rows;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.ZoneId;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.BigRange;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ValuesTest {
    @Property(seed = "1", tries = 5000)
    void decimalIsKeptExactlyOrRefused(
            @ForAll @BigRange(min = "-1e24", max = "1e24") BigInteger unscaled,
            @ForAll @IntRange(max = 22) int scale,
            @ForAll @IntRange(max = 19) int wholeDigits,
            @ForAll @IntRange(min = 1, max = 19) int places) {
        BigDecimal number = new BigDecimal(unscaled, scale);
        Column column = new Column(DataType.decimal(wholeDigits + places, places), 1);
        if (number.stripTrailingZeros().scale() <= places
                && number.abs().compareTo(BigDecimal.TEN.pow(wholeDigits)) < 0) {
            ValueReader.PLAIN.read(number.toPlainString(), column);
            assertThat(ValueWriter.PLAIN.text(column, 0))
                    .isEqualTo(number.setScale(places).toPlainString());
        } else {
            assertThatThrownBy(() -> ValueReader.PLAIN.read(number.toPlainString(), column))
                    .isInstanceOf(BadValue.class);
        }
    }

    @Property(seed = "2")
    void everyDoubleSurvivesItsText(@ForAll long bits, @ForAll double ordinary) {
        for (double number : new double[] {Double.longBitsToDouble(bits), ordinary}) {
            Column column = new Column(DataType.DOUBLE, 2);
            column.addFloating(number);
            ValueReader.PLAIN.read(ValueWriter.PLAIN.text(column, 0), column);
            assertThat(column.object(1)).isEqualTo(column.object(0));
        }
    }

    @Property(seed = "3")
    void everyInstantSurvivesItsTextInAnyZone(
            @ForAll @LongRange(min = -60_000_000_000L, max = 250_000_000_000L) long seconds) {
        TextStyle style = TextStyle.in(ZoneId.of("Europe/Amsterdam"));
        Column column = new Column(DataType.TIMESTAMPTZ, 2);
        column.addMicros(seconds * 999_999);
        new ValueReader(style).read(new ValueWriter(style).text(column, 0), column);
        assertThat(column.number(1)).isEqualTo(column.number(0));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            dd/MM/yyyy               | 3/4/2027                | 2027-04-03 00:00:00
            dd/MM/yyyy               | 03/04/2027 17:05        | 2027-04-03 17:05:00
            MM/dd/yyyy               | 03/04/2027 5:05:09 PM   | 2027-03-04 17:05:09
            MM/DD/YYYY HH24:MI:SS.US | 03/04/2027 17:05:09.25  | 2027-03-04 17:05:09.25
            dd.MM.yy HH:mm:ss.SSS    | 03.04.50 17:05:09.123   | 1950-04-03 17:05:09.123
            %d-%b-%Y %I:%M %p        | 03-APR-2027 12:30 am    | 2027-04-03 00:30:00
            yyyyMMddHHmmss           | 20270403170509          | 2027-04-03 17:05:09
            yyyy-dd-MM               | 2027-03-04              | 2027-04-03 00:00:00
            dd/MM/yyyy               | 2027-04-03T17:05        | 2027-04-03 17:05:00
            """)
    void dateFormatIsReadInEachSpelling(String pattern, String text, String expected) {
        Column column = new Column(DataType.TIMESTAMP, 1);
        new ValueReader(new TextStyle('.', "", new DatePattern(pattern), ZoneId.of("UTC"))).read(text, column);
        assertThat(ValueWriter.PLAIN.text(column, 0)).isEqualTo(expected);
    }
}
