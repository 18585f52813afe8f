package dev.pawl.hub;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pawl.api.Refusal;
import java.io.ByteArrayInputStream;

/** Any bytes are an envelope, or a fault for the client. Run by integration-tests/fuzz. */
public final class RequestFuzzer {
    private RequestFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        try {
            assertThat(SoapElement.read(new ByteArrayInputStream(input), "text/xml")
                            .child("Body")
                            .text("a"))
                    .isNotNull();
        } catch (HubFault | Refusal fault) {
            assertThat(fault.getMessage()).isNotBlank();
        }
    }
}
