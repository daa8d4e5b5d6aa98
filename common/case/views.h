/* The words in which a case file describes images and views. */
#ifndef TWINBENCH_CASE_VIEWS_H
#define TWINBENCH_CASE_VIEWS_H

#include "model/case.h"

/* As in image(uchar4[64, 32], unorm). */
const char *image_spell(const ImageFormat *image, Arena *arena);

/* As in texture(photo, linear, repeat). */
const char *view_spell(const Side *side, const BufferView *view, Arena *arena);

#endif
