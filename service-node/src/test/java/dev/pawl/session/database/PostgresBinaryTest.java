package dev.pawl.session.database;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.session.rows.ByteSink;
import dev.pawl.session.rows.Column;
import dev.pawl.session.rows.DataType;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.postgresql.util.ByteConverter;

class PostgresBinaryTest {
    @Property(seed = "1", tries = 5000)
    void numericMeansTheSameToPawlAndToTheDriver(@ForAll long unscaled, @ForAll @IntRange(max = 24) int scale) {
        BigDecimal number = BigDecimal.valueOf(unscaled, scale);
        Column column = new Column(DataType.decimal(38, scale), 2);
        column.addDecimal(number);
        ByteSink out = new ByteSink();
        PostgresBinary.write(column, 0, out);
        assertThat((BigDecimal) ByteConverter.numeric(out.array(), 4, out.size() - 4))
                .isEqualByComparingTo(number);

        byte[] sent = ByteConverter.numeric(number);
        PostgresBinary.read(ByteBuffer.wrap(sent), 0, sent.length, column);
        assertThat(column.decimal(1)).isEqualTo(number);
    }
}
