// `java -cp weka.jar Lmt.java data.csv runs`: prints "ready", then the seconds and leaves of each fit.

import java.io.File;
import weka.classifiers.trees.LMT;
import weka.core.Instances;
import weka.core.converters.CSVLoader;

public class Lmt {
    public static void main(String[] arguments) throws Exception {
        CSVLoader loader = new CSVLoader();
        loader.setSource(new File(arguments[0]));
        Instances data = loader.getDataSet();
        data.setClassIndex(data.numAttributes() - 1);

        System.out.println("ready");
        for (int run = 0; run < Integer.parseInt(arguments[1]); run++) {
            LMT tree = new LMT();
            long start = System.nanoTime();
            tree.buildClassifier(data);
            System.out.println((System.nanoTime() - start) / 1e9 + " " + tree.measureNumLeaves());
        }
    }
}
