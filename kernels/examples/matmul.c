/* matmul.ini's reference: the product by its definition, added up in double. */
void matmul(const float *a, const float *b, float *c, int rows, int columns, int inner)
{
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) {
            double sum = 0;
            for (int k = 0; k < inner; k++)
                sum += (double)a[row * inner + k] * b[k * columns + column];
            c[row * columns + column] = (float)sum;
        }
}
