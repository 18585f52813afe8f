package dev.pawl.definition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pawl.spi.rows.ValueType;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ParameterFileTest {
    private static final String FILE = """
            Values for the nightly load
            [GLOBAL]
            $$A=global
            $$B=global
            $$C=global
            $$D=global
            [service:PAWL]
            $$B=service
            [my-sales.wf:wf_load]
            $$c=x=1
            $$D=<null>
            $$B=
            #$$A=commented
            [my-sales.WF:wf_load]
            $$A=second heading
            [my-sales.WF:wf_load.WT:dims]
            $$A=worklet
            $$B=worklet
            [my-sales.WF:wf_load.WT:dims.ST:s_one]
            $$A='session'
            [my-sales.s_one]
            $$A=folder
            $InputFile1=in/a.csv
            [s_two]
            $$A=bare
            """;

    private static Map<String, String> texts(Map<String, ParameterLines.Entry> entries) {
        return entries.values().stream()
                .collect(Collectors.toMap(ParameterLines.Entry::name, ParameterLines.Entry::text));
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void theNarrowestHeadingWinsAndBlankDefers(String encoding) {
        ParameterLines file =
                ParameterLines.parse(("\uFEFF" + FILE.replace("\n", "\r\n")).getBytes(Charset.forName(encoding)));

        assertThat(texts(file.forWorkflow("pawl", "my-sales", "wf_load")))
                .isEqualTo(Map.of("A", "global", "B", "service", "c", "x=1", "D", "global"));
        assertThat(texts(file.forTask("my-sales", "wf_load", "dims.s_one")))
                .isEqualTo(Map.of("A", "'session'", "B", "worklet", "InputFile1", "in/a.csv"));
        assertThat(texts(file.forTask("other", "wf", "s_two"))).isEqualTo(Map.of("A", "bare"));
        assertThat(file.forTask("MY-SALES", "wf_load", "s_one")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "03/04/2027, DATE, 2027-03-04",
        "3/4/99 23:05, TIMESTAMP, 1999-03-04T23:05:00",
        "03/04/27 01:02:03.5, TIMESTAMP, 2027-03-04T01:02:03.5",
        "2027-03-04, TIMESTAMP, 2027-03-04T00:00:00",
        "03/04/2027, STRING, 03/04/2027"
    })
    void datesAreReadMonthFirst(String text, ValueType type, String expected) {
        assertThat(new ParameterLines.Entry("D", text, 1).as(type).text()).isEqualTo(expected);
    }

    @Test
    void whatCannotBeReadIsRefused() {
        assertThatThrownBy(() -> new ParameterLines.Entry("D", "31/01/2027", 1).as(ValueType.DATE))
                .hasMessageContaining("MM/DD/YYYY");
        assertThatThrownBy(() -> ParameterLines.parse("$$A=Köln".getBytes(StandardCharsets.ISO_8859_1)))
                .hasMessageContaining("UTF-8");
    }
}
