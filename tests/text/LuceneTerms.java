import java.io.PrintStream;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.en.PorterStemFilter;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;

/** Prints one line of Lucene's terms for each NUL-separated text in a file. */
public class LuceneTerms {
    public static void main(String[] arguments) throws Exception {
        PrintStream out = new PrintStream(System.out, false, StandardCharsets.UTF_8);
        Analyzer analyzer = new StandardAnalyzer();
        for (String text : Files.readString(Path.of(arguments[0])).split("\0", -1)) {
            StringBuilder line = new StringBuilder();
            try (TokenStream terms =
                    new PorterStemFilter(analyzer.tokenStream("", new StringReader(text)))) {
                CharTermAttribute term = terms.getAttribute(CharTermAttribute.class);
                terms.reset();
                while (terms.incrementToken()) {
                    line.append(term).append(' ');
                }
                terms.end();
            }
            out.println(line);
        }
        out.flush();
    }
}
